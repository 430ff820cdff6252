cimport bugbot_astar.native.types as c
cimport bugbot_astar.search.grid.astar_kernel as astar
cimport bugbot_astar.search.grid.bitboard_kernel as bitboards
cimport bugbot_astar.search.grid.graph_kernel as graphs
