cimport cython
cimport bugbot_astar.native.types as c
cimport bugbot_astar.search.grid.graph_kernel as graphs

@cython.final
cdef class LineOfSight:
    cdef graphs.GridGraph graph
    cdef c.Float radius
    cdef c.Int first_near_level
    cdef c.Bool has_soft_cost

    cdef nogil:
        c.Float cost(self, c.Float ax, c.Float ay, c.Float bx, c.Float by, c.Float budget) except? -1

cdef nogil:
    c.Float gap(c.Float ax, c.Float ay, c.Float bx, c.Float by, c.Float x, c.Float y) except? -1
