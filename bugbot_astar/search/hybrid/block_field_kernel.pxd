cimport cython
cimport bugbot_astar.native.types as c
cimport bugbot_astar.search.grid.graph_kernel as graphs
cimport bugbot_astar.search.grid.bucket_queue_kernel as queues

@cython.final
cdef class BlockField:
    cdef graphs.GridGraph graph
    cdef queues.BucketQueue queue
    cdef c.Points blocks
    cdef c.Ints parents, popped
    cdef c.Int side, across, highest_level
    cdef c.Float aim_x, aim_y, rate, way_x, way_y, way_length

    cdef nogil:
        c.Float cost_from(self, c.Float x, c.Float y, c.Float lookahead) except? -1
