cimport cython
cimport bugbot_astar.perception.beams_kernel as sweeps
cimport bugbot_astar.perception.clearance_kernel as bodies
cimport bugbot_astar.native.types as c

@cython.final
cdef class FreeSpaceGrid:
    cdef c.Float cell, widest_gap
    cdef readonly c.Float lifetime
    cdef public c.Float now
    cdef c.Floats times
    cdef c.Longs keys

    cdef c.Bool is_seen_under(self, bodies.Clearance body, c.Float x, c.Float y, c.Float yaw) except? -1
    cdef c.Bool _cover(self, bodies.Clearance body, c.Float x, c.Float y, c.Float yaw, c.Bool mark) except? -1
    cdef c.Float _age(self, c.Long column, c.Long row) except? -1
    cdef c.Bool _mark(self, c.Long column, c.Long row) except? -1
    cdef c.Long _index(self, c.Float metres) except? -1
