cimport cython
cimport bugbot_astar.geometry.scan_kernel as scans
cimport bugbot_astar.native.types as c

@cython.final
cdef class Beams:
    cdef c.Float x, y, first_bearing, step, range_min, range_max
    cdef c.Floats ranges, wedge_ranges, wedge_angles
    cdef c.Float distance, position
    cdef c.Int beam, wedge

    cdef c.Bool aim(self, c.Float x, c.Float y) except? -1
    cdef c.Float clearing_range(self) except? -1
    cdef c.Bool is_through(self) except? -1
