cimport bugbot_astar.native.types as c
cimport bugbot_astar.search.lattice.cost_to_go_kernel as fields
cimport bugbot_astar.search.grid.heuristic_kernel as heuristics
cimport bugbot_astar.search.grid.graph_kernel as graphs
cimport bugbot_astar.search.grid.bucket_queue_kernel as queues
