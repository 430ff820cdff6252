cimport cython
cimport bugbot_astar.native.types as c

@cython.final
cdef class GridGraph:
    cdef readonly c.Int rows, columns, stride
    cdef readonly c.Bool diagonals, cut_corners, has_terrain
    cdef readonly c.Bytes levels, moves
    cdef readonly c.Floats weights, terrain
    cdef c.Bytes blocks
    cdef c.Int blocks_across
    cdef c.Int offsets[8]
    cdef c.Long half_steps[2][256]

    cdef nogil:
        c.Float rate(self, c.Int cell) except? -1
        c.Long step(self, c.Int cell, c.Int direction) except? -1
        c.Int update_moves(self, c.Int top, c.Int bottom, c.Int left, c.Int right) except? -1

cdef nogil:
    c.Bool is_midway(c.IntAddress cells) except? -1
