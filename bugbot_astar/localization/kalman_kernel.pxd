cimport bugbot_astar.native.types as c

cdef c.Int solve(c.Points system) except -1
