cimport bugbot_astar.native.types as c

cdef c.Float bearing_of(c.Float x, c.Float y) except? -9
