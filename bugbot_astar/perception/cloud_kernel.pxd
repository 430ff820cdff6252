cimport bugbot_astar.native.types as c

cdef nogil:
    c.Int elevation_of(c.Float rise, c.Float distance, c.Int count) except? -1
