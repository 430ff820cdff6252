cimport bugbot_astar.search.native as c
cimport bugbot_astar.search.sight_kernel as sights
cimport bugbot_astar.search.sweep_kernel as sweeps
