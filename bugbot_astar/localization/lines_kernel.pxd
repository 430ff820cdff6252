cimport cython
cimport bugbot_astar.native.types as c

@cython.final
cdef class LineFit:
    cdef c.Float count, x, y, nx, ny, total, gap

    cdef nogil:
        c.Int fit(self, c.Points points, c.Int middle, c.Int window, c.Float radius) except? -1
