cimport bugbot_astar.search.native as c
cimport bugbot_astar.search.sight_kernel as sights
