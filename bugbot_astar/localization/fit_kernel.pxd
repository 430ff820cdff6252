cimport cython
cimport bugbot_astar.localization.kalman_kernel as kalman
cimport bugbot_astar.localization.walls_kernel as maps
cimport bugbot_astar.native.types as c

@cython.final
cdef class ScanFit:
    cdef maps.WallMatcher walls
    cdef c.Points rays, offsets, slopes
    cdef c.Floats faces
    cdef c.Float mount_x, mount_y, metres, share, bearing, roughness
    cdef c.Bool has_rim, has_furniture
    cdef readonly object information, information_vector, hits, furniture_hits
    cdef readonly c.Float hit_count, furniture_count

    cdef c.Int _weigh(self, c.Floats guess, c.Points blur, c.Int stride) except? -1
