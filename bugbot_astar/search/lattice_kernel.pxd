cimport bugbot_astar.search.native as c
cimport bugbot_astar.search.cost_to_go_kernel as fields
cimport bugbot_astar.search.estimate_kernel as estimates
cimport bugbot_astar.search.graph_kernel as graphs
cimport bugbot_astar.search.queue_kernel as queues
