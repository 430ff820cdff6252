cimport bugbot_astar.search.grid.heuristic_kernel as heuristics
cimport bugbot_astar.search.grid.graph_kernel as graphs
cimport bugbot_astar.native.types as c
cimport bugbot_astar.search.grid.bucket_queue_kernel as queues
cimport bugbot_astar.search.grid.record_kernel as records

cdef class GridAStar:
    cdef readonly graphs.GridGraph graph
    cdef heuristics.GridHeuristic heuristic
    cdef queues.BucketQueue queue
    cdef c.Words states
    cdef c.Word base, highest_cost
    cdef c.Float g_shares[2]
    cdef c.Float h_share, trail_cost
    cdef c.Bool reopen, breadth_first
    cdef c.Long pushes
    cdef c.IntPairs trail
    cdef public records.SearchRecorder recorder
    cdef readonly c.Ints order
    cdef readonly c.Int expanded, reexpanded, reached, goal_reached
    cdef readonly c.Bool reverse

    cdef nogil:
        c.Int restart(self) except? -1
        c.Word cost_to(self, c.Int cell) except? 0
        c.Word choose_parent(self, c.Int cell, c.Word cost) except? 0
