cimport cython
cimport bugbot_astar.native.types as c

@cython.final
cdef class WallMatcher:
    cdef c.Cells cells
    cdef c.Float origin_x, origin_y, along_x, along_y, scale, entry

    cdef c.Float _cast(self, c.Float x, c.Float y, c.Float angle, c.Float reach) except? -1
    cdef c.Int _trace(self, c.Float x, c.Float y, c.Float dx, c.Float dy, c.Float reach, c.Bool has_rim) except? -1
    cdef nogil:
        c.Int gather(self, c.Float x, c.Float y, c.Float dx, c.Float dy, c.Float xx, c.Float xy, c.Float yy, c.Float depth, c.Bool has_rim, c.Bool has_furniture, c.Floats faces) except? -1
        c.Int _kind(self, c.Int row, c.Int column) except? -1
        c.Float across(self, c.Float x, c.Float y) except? -1
        c.Float up(self, c.Float x, c.Float y) except? -1
