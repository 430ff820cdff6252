cimport cython
cimport bugbot_astar.native.types as c
cimport bugbot_astar.search.grid.graph_kernel as graphs
cimport bugbot_astar.search.lattice.collision_kernel as collisions
cimport bugbot_astar.search.hybrid.reeds_shepp_kernel as reeds_shepp

@cython.final
cdef class ArcTracer:
    cdef graphs.GridGraph graph
    cdef collisions.SweptFootprint sweep, core
    cdef reeds_shepp.ReedsShepp curves
    cdef c.Floats room
    cdef c.Points circles
    cdef c.Float circle_radius, floor, radius, chord
    cdef c.Float blind_x, blind_y, blind_cos, blind_sin, blind_reach
    cdef c.Float x, y, yaw, cos, sin

    cdef nogil:
        c.Int place(self, c.Float x, c.Float y, c.Float yaw) except? -1
        c.Int drive(self, c.Float curvature, c.Float length) except? -1
        c.Float spare_room(self) except? -1
        c.Bool is_clear(self) except? -1
        c.Float drive_while_clear(self, c.Float curvature, c.Float length, c.Bool is_escaping, c.Int halvings) except? -1
        c.Float drive_for_cost(self, c.Float curvature, c.Float length) except? -1
        c.Float change_cost(self, c.Float curvature, c.Float gear, c.Float next_curvature, c.Float next_gear) except? -1
        c.Float join(self, c.Points rows, c.Int before, c.Points others, c.Int after, c.Float budget) except? -1
