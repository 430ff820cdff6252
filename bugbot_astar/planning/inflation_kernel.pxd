cimport bugbot_astar.search.grid.graph_kernel as graphs
cimport bugbot_astar.search.grid.lanes_kernel as lanes
cimport bugbot_astar.native.types as c
