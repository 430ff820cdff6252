cimport bugbot_astar.search.native as c
cimport bugbot_astar.search.quick_kernel as quick
