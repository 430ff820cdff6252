cimport bugbot_astar.perception.beams_kernel as sweeps
cimport bugbot_astar.search.native as c
