cimport cython
cimport bugbot_astar.control.trajectories.motion_kernel as motions
cimport bugbot_astar.native.types as c

@cython.final
cdef class PurePursuit:
    cdef c.Points path
    cdef c.Floats speeds
    cdef c.Float spacing, length, gear, yaw_slack, last_aim
    cdef c.Float top_speed, top_turn, gain, braking, turn_braking, least_aim
    cdef c.Float turning_radius, steering_rate, turn_acceleration, margin, period, crawl
    cdef c.Bool moves_sideways
    cdef c.Float lookahead, offset, share, station, stray, error, chord_x, chord_y
    cdef readonly c.Float forward, left, turn

    cdef c.Bool steer(self, motions.MotionState motion, c.Float limit) except? -1
    cdef c.Bool _steer_car(self, motions.MotionState motion, c.Float speed) except? -1
    cdef c.Float _car_speed_at(self, c.Float station) except? -1
    cdef c.Float _change_of_bend(self, c.Float station, c.Float gap, c.Float length) except? -1
    cdef c.Float _mean_about(self, c.Int column, c.Float distance) except? -1
    cdef c.Float _bend(self, c.Float first, c.Float last) except? -1
    cdef c.Bool _find(self, motions.MotionState motion) except? -1
    cdef c.Float _column_at(self, c.Int column, c.Float station) except? -1
    cdef c.Bool _chord(self, c.Float first, c.Float last) except? -1
    cdef c.Float _corner_at(self, c.Float station) except? -1
    cdef c.Float _speed_for(self, c.Float error) except? -1

cpdef c.Float closing_rate(c.Float error, c.Float gain, c.Float braking, c.Float top) except? -1
cdef c.Float _wrapped(c.Float angle) except? -1
