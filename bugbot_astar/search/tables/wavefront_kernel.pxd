cimport cython
cimport bugbot_astar.search.grid.graph_kernel as graphs
cimport bugbot_astar.native.types as c
cimport bugbot_astar.search.grid.bucket_queue_kernel as queues

@cython.final
cdef class TiledWavefront:
    cdef graphs.GridGraph graph
    cdef queues.BucketQueue queue
    cdef readonly c.Unsigneds costs
    cdef c.Words touched
    cdef c.Int tiles_across, corner, height, width
    cdef c.Unsigned straight_of[256]
    cdef c.Unsigned diagonal_of[256]
    cdef c.Unsigned local[c.TILE_AREA]
    cdef c.Unsigned straight[c.TILE_AREA]
    cdef c.Unsigned diagonal[c.TILE_AREA]
    cdef c.Unsigned moves[c.TILE_AREA]
    cdef c.Unsigned fresh[c.TILE]
