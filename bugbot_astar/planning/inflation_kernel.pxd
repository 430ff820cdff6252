cimport bugbot_astar.search.graph_kernel as graphs
cimport bugbot_astar.search.lanes_kernel as lanes
cimport bugbot_astar.search.native as c
