cimport bugbot_astar.perception.beams_kernel as sweeps
cimport bugbot_astar.perception.clearance_kernel as bodies
cimport bugbot_astar.perception.cloud_kernel as clouds
cimport bugbot_astar.native.types as c
