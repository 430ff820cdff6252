cimport cython
cimport bugbot_astar.native.types as c

@cython.final
cdef class MotionState:
    cdef readonly c.Float x, y, yaw, forward, left, turn
    cdef c.Float acceleration, turn_acceleration, reverse_speed
    cdef c.Float turning_radius, curvature, steering_rate, steering_lag

    cdef c.Bool accelerate(self, c.Float forward, c.Float left, c.Float turn, c.Float seconds) except? -1
    cdef c.Bool _accelerate_car(self, c.Float forward, c.Float turn, c.Float seconds) except? -1
    cdef c.Bool advance(self, c.Float seconds) except? -1
    cdef c.Float speed(self) except? -1

cdef c.Bool assign(MotionState one, MotionState other) except? -1
