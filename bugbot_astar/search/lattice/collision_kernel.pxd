cimport cython
cimport bugbot_astar.native.types as c
cimport bugbot_astar.search.grid.graph_kernel as graphs
cimport bugbot_astar.search.grid.sight_kernel as sights

@cython.final
cdef class SweptFootprint:
    cdef graphs.GridGraph graph
    cdef readonly c.Float radius, min_clearance
    cdef c.Int first_near_level
    cdef c.Points sides, tracks
    cdef c.Float back, front, right, left
    cdef c.Float poses[2][4]

    cdef nogil:
        c.Float pose_clearance(self, c.Float x, c.Float y, c.Float yaw, c.Float limit) except? -1
        c.Float motion_clearance(self, c.Float ax, c.Float ay, c.Float a_yaw, c.Float bx, c.Float by,
                       c.Float b_yaw, c.Float limit, c.Float alarm) except? -1

cdef nogil:
    c.Float principal_angle(c.Float angle) except? -9
