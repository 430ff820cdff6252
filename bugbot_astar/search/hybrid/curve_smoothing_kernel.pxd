cimport bugbot_astar.native.types as c
cimport bugbot_astar.search.hybrid.arc_kernel as arcs
