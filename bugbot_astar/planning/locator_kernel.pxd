cimport bugbot_astar.search.graph_kernel as graphs
cimport bugbot_astar.search.native as c
