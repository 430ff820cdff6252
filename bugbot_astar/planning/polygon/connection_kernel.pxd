cimport bugbot_astar.native.types as c
cimport bugbot_astar.search.grid.sight_kernel as sights
cimport bugbot_astar.search.lattice.collision_kernel as collisions
