cimport bugbot_astar.native.types as c
cimport bugbot_astar.search.lattice.cost_to_go_kernel as fields
cimport bugbot_astar.search.grid.estimate_kernel as estimates
cimport bugbot_astar.search.grid.graph_kernel as graphs
cimport bugbot_astar.search.grid.queue_kernel as queues
