cimport bugbot_astar.native.types as c
cimport bugbot_astar.search.grid.graph_kernel as graphs
cimport bugbot_astar.search.grid.sight_kernel as sights
