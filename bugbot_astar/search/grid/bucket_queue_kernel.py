"""The open list: a bucket queue (Dial, 1969), whose buckets of nearly equal keys are stacks.

A push or a pop is a few instructions, where a heap takes a dozen unpredictable branches. The price
is that a popped key may be up to `width` above the lowest. The buckets cover a window of keys, and
the rare key outside it waits in an ordinary heap.

`pop_lowest` keeps the exact order instead, by passing each bucket through the heap as its turn
comes. It needs the ranks that only `push_one` gives.
"""

import cython
import numpy as np

import bugbot_astar.native.types as c

BUCKET_COUNT = cython.declare(c.Int, 1 << 15)
BATCH_SPREAD = cython.declare(c.Float, 2)
"""The keys of one batch lie within this many buckets."""


@cython.final
@cython.cclass
class BucketQueue:
    """A priority queue of cells. Entries are reused, and linked by index; 0 ends a list."""

    def __init__(self) -> None:
        self.width = 1.0
        self.heads: c.Ints = np.zeros(BUCKET_COUNT, np.intc)
        self.lowest, self.highest = BUCKET_COUNT, 0
        self.cells: c.Ints = np.empty(1024, np.intc)
        self.links: c.Ints = np.zeros(1024, np.intc)
        self.heap: c.Ints = np.empty(1024, np.intc)
        self.keys: c.Floats = np.empty(1024)
        self.ranks: c.Longs = np.zeros(1024, np.int64)
        self.stamps: c.Words = np.empty(1024, np.uint64)
        self.in_buckets = 0
        self.clear()

    def clear(self) -> None:
        """Forget every entry."""
        bucket: c.Int
        end: c.Int = self.highest + 1 if self.in_buckets else 0
        for bucket in range(self.lowest, end):
            self.heads[bucket] = 0
        self.lowest, self.highest = BUCKET_COUNT, 0
        self.in_buckets = self.in_heap = self.spare = 0
        self.used = 1
        self.window_start = -1e300  # the first pop places it, so no earlier search sways the order

    def grow(self) -> None:
        """Double the room for entries."""
        size = 2 * len(self.keys)
        self.cells = np.resize(self.cells, size)
        self.links = np.resize(self.links, size)
        self.heap = np.resize(self.heap, size)
        self.ranks = np.resize(self.ranks, size)
        self.stamps = np.resize(self.stamps, size)
        self.keys = np.resize(self.keys, size)  # last, since `free_slots` goes by it

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def free_slots(self) -> c.Int:
        """Return how many more entries fit. `push` does not check."""
        capacity: c.Int = self.keys.shape[0] - 1
        return capacity - self.in_buckets - self.in_heap

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def push(self, cells: c.IntAddress, keys: c.FloatAddress, count: c.Int) -> c.Int:
        """Add the first `count` of `cells`."""
        buckets_per_key: c.Float = 1 / self.width
        buckets: c.Float = BUCKET_COUNT
        start: c.Float = self.window_start
        lowest: c.Int = self.lowest
        highest: c.Int = self.highest
        index: c.Int
        self.in_buckets += count  # `_insert_entry`, with its counts kept out of memory
        for index in range(count):
            entry: c.Int = _new_entry(self, cells[index], keys[index])
            place: c.Float = (keys[index] - start) * buckets_per_key
            if 0 <= place < buckets:
                bucket: c.Int = cython.cast(c.Int, place)
                self.links[entry], self.heads[bucket] = self.heads[bucket], entry
                lowest, highest = min(lowest, bucket), max(highest, bucket)
            else:
                self.in_buckets -= 1
                _sift_up(self, entry)
        self.lowest, self.highest = lowest, highest
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def pop(self, cells: c.Ints, most: c.Int, limit: c.Float) -> c.Int:
        """Take up to `most` cells of nearly the lowest key, and return how many.

        Entries whose key is not below `limit` are dropped, so 0 means that none below it is left.
        """
        count: c.Int = 0
        lowest_key: c.Float = limit
        while count < most and self.in_buckets + self.in_heap:
            entry: c.Int = _peek_entry(self)
            key: c.Float = self.keys[entry]
            if key >= lowest_key + self.width * (BATCH_SPREAD if count else 1):
                break
            from_bucket: c.Bool = not self.in_heap
            _remove_entry(self, entry)
            if key < limit:
                lowest_key = min(lowest_key, key)
                cells[count] = self.cells[entry]
                count += 1
                if from_bucket:
                    count = _drain_bucket(self, cells, count, most, limit)
        return count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def push_one(self, cell: c.Int, key: c.Float, rank: c.Long, stamp: c.Word) -> c.Int:
        """Add a cell. Of equal keys the lowest `rank` goes first; `stamp` comes back with it."""
        entry: c.Int = _new_entry(self, cell, key)
        self.ranks[entry], self.stamps[entry] = rank, stamp
        _insert_entry(self, entry, (key - self.window_start) / self.width)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-2)
    def pop_lowest(self) -> c.Int:
        """Take the very first entry, and return its cell, or -1. It sets `key` and `stamp`."""
        entry: c.Int
        while self.in_buckets:
            while not self.heads[self.lowest]:
                self.lowest += 1
            if (
                self.in_heap
                and (self.keys[self.heap[0]] - self.window_start) / self.width < self.lowest
            ):
                break
            while self.heads[self.lowest]:
                entry = self.heads[self.lowest]
                self.heads[self.lowest] = self.links[entry]
                self.in_buckets -= 1
                _sift_up(self, entry)
        if not self.in_heap:
            return -1
        entry = self.heap[0]
        _remove_entry(self, entry)
        self.key, self.stamp = self.keys[entry], self.stamps[entry]
        cell: c.Int = self.cells[entry]
        return cell


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _new_entry(queue: BucketQueue, cell: c.Int, key: c.Float) -> c.Int:
    spare: c.Int = queue.spare
    used: c.Int = queue.used
    entry: c.Int = spare | used & -cython.cast(c.Int, spare == 0)  # no branch to mispredict
    queue.used, queue.spare = used + (spare == 0), queue.links[spare]
    queue.cells[entry], queue.keys[entry] = cell, key
    return entry


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _insert_entry(queue: BucketQueue, entry: c.Int, place: c.Float) -> c.Void:
    """Put an entry in the bucket at `place`, or in the heap if there is no such bucket."""
    if 0 <= place < BUCKET_COUNT:
        bucket: c.Int = cython.cast(c.Int, place)
        queue.links[entry] = queue.heads[bucket]
        queue.heads[bucket] = entry
        queue.lowest = min(queue.lowest, bucket)
        queue.highest = max(queue.highest, bucket)
        queue.in_buckets += 1
    else:
        _sift_up(queue, entry)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _precedes(queue: BucketQueue, one: c.Int, other: c.Int) -> c.Bool:
    wins_tie: c.Bool = (
        queue.keys[one] == queue.keys[other] and queue.ranks[one] < queue.ranks[other]
    )
    return wins_tie or queue.keys[one] < queue.keys[other]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _drain_bucket(
    queue: BucketQueue, cells: c.Ints, count: c.Int, most: c.Int, limit: c.Float
) -> c.Int:
    """Pop the rest of the bucket that `pop` has begun, and return the new count."""
    entry: c.Int = queue.heads[queue.lowest]
    while entry and count < most:
        cells[count] = queue.cells[entry]
        count += queue.keys[entry] < limit
        following: c.Int = queue.links[entry]
        queue.links[entry], queue.spare = queue.spare, entry
        queue.in_buckets -= 1
        entry = following
    queue.heads[queue.lowest] = entry
    return count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _peek_entry(queue: BucketQueue) -> c.Int:
    """Return the next entry of a queue that is not empty."""
    top: c.Int = queue.heap[0]
    if not queue.in_buckets:
        return top
    while not queue.heads[queue.lowest]:
        queue.lowest += 1
    entry: c.Int = queue.heads[queue.lowest]
    return top if queue.in_heap and queue.keys[top] < queue.keys[entry] else entry


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _remove_entry(queue: BucketQueue, entry: c.Int) -> c.Void:
    """Take out the entry that `_peek_entry` gave, and keep it for reuse."""
    if queue.in_heap and entry == queue.heap[0]:
        _pop_heap(queue)
        if not queue.in_buckets:  # the window is free to move to where the keys are
            queue.window_start = queue.keys[entry] - queue.width * (BUCKET_COUNT // 2)
            queue.lowest, queue.highest = BUCKET_COUNT, 0
    else:
        queue.heads[queue.lowest] = queue.links[entry]
        queue.in_buckets -= 1
    queue.links[entry] = queue.spare
    queue.spare = entry


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sift_up(queue: BucketQueue, entry: c.Int) -> c.Void:
    hole: c.Int = queue.in_heap
    queue.in_heap += 1
    while hole and _precedes(queue, entry, queue.heap[(hole - 1) // 2]):
        queue.heap[hole] = queue.heap[(hole - 1) // 2]
        hole = (hole - 1) // 2
    queue.heap[hole] = entry


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _pop_heap(queue: BucketQueue) -> c.Void:
    queue.in_heap -= 1
    last: c.Int = queue.heap[queue.in_heap]
    hole: c.Int = 0
    child: c.Int = 1
    while child < queue.in_heap:
        if _precedes(queue, queue.heap[child + 1], queue.heap[child]):
            child += 1  # this may be `last` itself, which ends the loop just below
        if not _precedes(queue, queue.heap[child], last):
            break
        queue.heap[hole] = queue.heap[child]
        hole, child = child, 2 * child + 1
    queue.heap[hole] = last
