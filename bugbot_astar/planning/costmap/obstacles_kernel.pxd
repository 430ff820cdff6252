cimport bugbot_astar.search.grid.graph_kernel as graphs
cimport bugbot_astar.native.types as c
