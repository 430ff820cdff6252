cimport cython
cimport bugbot_astar.native.types as c

@cython.final
cdef class ReedsShepp:
    cdef c.Float radius, bearing, heading, side, gear_before, gear_after, reverse_cost, gear_cost, cost
    cdef c.Bool may_reverse
    cdef c.Float turns[5]
    cdef c.Float draft[5]
    cdef readonly c.Float curvatures[5]
    cdef readonly c.Float lengths[5]

    cdef nogil:
        c.Float solve(self, c.Float x, c.Float y, c.Float yaw) except? -1
