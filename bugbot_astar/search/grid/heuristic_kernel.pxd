cimport cython
cimport bugbot_astar.search.grid.graph_kernel as graphs
cimport bugbot_astar.native.types as c

@cython.final
cdef class GridHeuristic:
    cdef c.Int32 stride
    cdef c.Int form, goal_count, landmark_count
    cdef c.Ints goal_rows, goal_columns, goals, blocks
    cdef c.Shorts distances
    cdef c.Float quantum, diagonal, min_surcharge
    cdef c.Int goal_landmarks
    cdef c.Float goal_x, goal_y, goal_climb, float_stride, per_stride
    cdef c.Floats climbs
    cdef c.Bytes levels
    cdef c.Bool use_landmarks
    cdef object function

    cdef c.Int aim(self, c.Int goal) except? -1
    cdef c.Bool landmarks_help(self, c.Int start) except? -1
    cdef c.Bool favours_reverse(self, c.Int start, c.Int goal) except? -1

    cdef nogil:
        c.Float at(self, c.Int cell) except? -1
        c.Int add_to_keys(self, c.IntAddress cells, c.FloatAddress keys, c.Int count, c.Float share) except? -1
