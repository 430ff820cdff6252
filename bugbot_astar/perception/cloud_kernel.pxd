cimport bugbot_astar.search.native as c

cdef nogil:
    c.Float _sort(const float[:, :] points, c.Points rotation, c.Float lowest, c.Float highest,
                  c.Float reach, c.Shorts bearing_of, c.Points bearings, c.IntPairs counts,
                  c.Points nearest) except? -1

cpdef c.Float flatten(const float[:, :] points, c.Points rotation, c.Float lowest, c.Float highest,
                      c.Float reach, c.Shorts bearing_of, c.Points bearings) except? -1
