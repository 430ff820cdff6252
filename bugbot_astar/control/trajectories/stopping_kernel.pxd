cimport cython
cimport bugbot_astar.control.trajectories.motion_kernel as motions
cimport bugbot_astar.perception.clearance_kernel as bodies
cimport bugbot_astar.perception.free_space_kernel as grounds
cimport bugbot_astar.native.types as c

@cython.final
cdef class StoppingCheck:
    cdef motions.MotionState start, motion
    cdef bodies.Clearance obstacles
    cdef grounds.FreeSpaceGrid ground
    cdef c.Points movers
    cdef c.Float period, latency, margin, margin_time, mover_margin, creep, blind_speed, swing
    cdef readonly c.Int block_reason

    cdef c.Float _brake(self, c.Float forward, c.Float left, c.Float turn, c.Float turn_braking) except? -1
    cdef c.Bool _meets_mover(self, c.Float time) except? -1
