cimport cython
cimport bugbot_astar.search.grid.graph_kernel as graphs
cimport bugbot_astar.native.types as c

@cython.final
cdef class Bitboards:
    cdef graphs.GridGraph graph
    cdef c.Int first_rough_level
    cdef c.Int starts[2]
    cdef c.Int counts[2]
    cdef c.Words words, band_words
    cdef c.Bytes octets, band

    cdef nogil:
        c.Int update(self, c.Int top, c.Int bottom, c.Int left, c.Int right) except? -1
