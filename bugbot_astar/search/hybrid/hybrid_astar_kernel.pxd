cimport bugbot_astar.native.types as c
cimport bugbot_astar.search.grid.bucket_queue_kernel as queues
cimport bugbot_astar.search.grid.heuristic_kernel as heuristics
cimport bugbot_astar.search.hybrid.arc_kernel as arcs
cimport bugbot_astar.search.hybrid.block_field_kernel as block_fields
