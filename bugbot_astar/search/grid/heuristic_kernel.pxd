cimport cython
cimport bugbot_astar.search.grid.graph_kernel as graphs
cimport bugbot_astar.native.types as c

@cython.final
cdef class GridHeuristic:
    cdef c.Int form, stride, goal_count, landmark_count
    cdef c.Ints goal_rows, goal_columns, goals, blocks
    cdef c.Shorts distances
    cdef c.Float quantum, diagonal, min_surcharge
    cdef c.Floats climbs
    cdef c.Bytes levels
    cdef c.Bool use_landmarks
    cdef object function

    cdef nogil:
        c.Float at(self, c.Int cell) except? -1
        c.Int add_to_keys(self, c.Ints cells, c.Floats keys, c.Int count, c.Float share) except? -1
