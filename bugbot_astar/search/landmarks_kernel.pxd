cimport bugbot_astar.search.native as c
