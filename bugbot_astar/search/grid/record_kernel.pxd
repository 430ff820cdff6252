cimport cython
cimport bugbot_astar.native.types as c

@cython.final
cdef class SearchRecorder:
    cdef c.Ints newest_push, latest_expansion
    cdef readonly c.IntPairs links
    cdef readonly c.Points costs
    cdef readonly c.Ints taken
    cdef readonly c.Int pushes, expansions
    cdef readonly c.Bool complete

    cdef nogil:
        c.Int on_push(self, c.Int cell, c.Int source, c.Float g, c.Float h, c.Float f) except? -1
        c.Int on_expand(self, c.Int cell) except? -1
        c.Int on_reparent(self, c.Int cell, c.Int parent, c.Float g) except? -1
