cimport bugbot_astar.native.types as c
