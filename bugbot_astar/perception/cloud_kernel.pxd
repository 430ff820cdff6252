cimport bugbot_astar.perception.native as native
cimport bugbot_astar.search.native as c
