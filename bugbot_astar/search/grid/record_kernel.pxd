cimport cython
cimport bugbot_astar.native.types as c

@cython.final
cdef class Recorder:
    cdef c.Ints newest_push, latest_expansion
    cdef readonly c.IntPairs links
    cdef readonly c.Points costs
    cdef readonly c.Ints taken
    cdef readonly c.Int pushes, expansions
    cdef readonly c.Bool complete

    cdef nogil:
        c.Int pushed(self, c.Int cell, c.Int source, c.Float g, c.Float h, c.Float f) except? -1
        c.Int took(self, c.Int cell) except? -1
        c.Int amend(self, c.Int cell, c.Int parent, c.Float g) except? -1
