cimport cython
cimport bugbot_astar.native.types as c
cimport bugbot_astar.search.grid.graph_kernel as graphs
cimport bugbot_astar.search.grid.bucket_queue_kernel as queues

@cython.final
cdef class CostToGo:
    cdef graphs.GridGraph graph
    cdef queues.BucketQueue queue
    cdef c.Floats costs
    cdef c.Ints touched, batch
    cdef c.Int credit, touched_count, aim_row, aim_column
    cdef c.Float frontier

    cdef nogil:
        c.Float at_least(self, c.Int cell) except? -1
        c.Float refined(self, c.Int cell, c.Float enough) except? -1
