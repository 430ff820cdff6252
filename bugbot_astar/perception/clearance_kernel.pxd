cimport cython
cimport bugbot_astar.native.types as c

@cython.final
cdef class Clearance:
    cdef c.Points corners, points
    cdef c.Floats allowances
    cdef c.Ints bucket_starts, originals
    cdef c.Float radius, outer_radius, back, front, right, left
    cdef c.Float bucket_size, first_x, first_y
    cdef c.Int columns, rows
    cdef readonly c.Int nearest

    cdef c.Bool is_within(self, c.Float x, c.Float y, c.Float limit) except? -1
    cdef c.Float gap(self, c.Float x, c.Float y, c.Float yaw, c.Float limit) except? -1
    cdef c.Float gap_to(self, c.Float ahead, c.Float aside) except? -1
    cdef c.Int _bucket(self, c.Float offset, c.Int count) except? -1
