cimport bugbot_astar.search.grid.astar_kernel as astar
cimport bugbot_astar.search.grid.graph_kernel as graphs
cimport bugbot_astar.search.grid.bitboard_kernel as bitboards
cimport bugbot_astar.native.types as c

cdef class JumpPointSearch(astar.GridAStar):
    cdef bitboards.Bitboards bits
    cdef c.Bool prune, gentle
    cdef c.Int unfinished, first_rough_level, goal, goal_row, goal_column
    cdef c.Long open_steps
    cdef c.Float best_key
    cdef c.Bytes unpruned
    cdef c.Ints batch, moves_left, first_successors, targets, accepted, improved
    cdef c.Words successor_states
    cdef c.Floats keys
