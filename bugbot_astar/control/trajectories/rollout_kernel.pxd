cimport cython
cimport bugbot_astar.control.trajectories.motion_kernel as motions
cimport bugbot_astar.control.trajectories.pure_pursuit_kernel as pursuit
cimport bugbot_astar.perception.clearance_kernel as bodies
cimport bugbot_astar.native.types as c

@cython.final
cdef class Rollout:
    cdef motions.MotionState start, motion
    cdef pursuit.PurePursuit steering
    cdef bodies.Clearance obstacles
    cdef c.Points movers
    cdef c.Floats waits
    cdef readonly c.Points trail
    cdef c.Float latency, margin, margin_time, mover_margin, creep, comfort, leeway, top_speed
    cdef readonly c.Float forward, left, turn, least_gap, free_run, mover_cost
    cdef c.Float room, wary_speed, speed_cap, mover_leeway, on_path, least_mover_margin
    cdef readonly c.Bool yields
    cdef readonly c.Int steps, obstacle

    cdef c.Bool _drive(self) except? -1
    cdef c.Float _heed_movers(self, c.Float time) except? -1
    cdef c.Float _speed_near(self, c.Float gap, c.Float pace, c.Float closing) except? -1
