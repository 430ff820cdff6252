cimport cython
cimport bugbot_astar.native.types as c

@cython.final
cdef class BucketQueue:
    cdef c.Float width, window_start, key
    cdef c.Int lowest, highest, in_buckets, in_heap, used, spare
    cdef c.Ints heads, cells, links, heap
    cdef c.Floats keys
    cdef c.Longs ranks
    cdef c.Words stamps
    cdef c.Word stamp

    cdef nogil:
        c.Int free_slots(self) except? -1
        c.Int push(self, c.IntAddress cells, c.FloatAddress keys, c.Int count) except? -1
        c.Int pop(self, c.Ints cells, c.Int most, c.Float limit) except? -1
        c.Int push_one(self, c.Int cell, c.Float key, c.Long rank, c.Word stamp) except? -1
        c.Int pop_lowest(self) except? -2
