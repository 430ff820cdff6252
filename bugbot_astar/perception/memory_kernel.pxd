cimport bugbot_astar.perception.beams_kernel as sweeps
cimport bugbot_astar.native.types as c
