cimport bugbot_astar.perception.clearance_kernel as bodies
cimport bugbot_astar.native.types as c
