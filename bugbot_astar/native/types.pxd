# What the names in types.py mean to the C compiler.
from libc.math cimport atan2, cos, exp, fabs, floor, fmax, fmin, sin, sqrt

ctypedef void Void
ctypedef bint Bool
ctypedef unsigned char Byte
ctypedef unsigned short Short
ctypedef int Int32
ctypedef unsigned int Unsigned
ctypedef Py_ssize_t Int
ctypedef long long Long
ctypedef unsigned long long Word
ctypedef double Float

ctypedef signed char[::1] SignedBytes
ctypedef unsigned char[::1] Bytes
ctypedef unsigned short[::1] Shorts
ctypedef int[::1] Ints
ctypedef unsigned int[::1] Unsigneds
ctypedef long long[::1] Longs
ctypedef unsigned long long[::1] Words
ctypedef double[::1] Floats
ctypedef signed char[:, ::1] Cells
ctypedef int[:, ::1] IntPairs
ctypedef double[:, ::1] Points
ctypedef const float[:, :] Cloud
ctypedef long long *LevelTable
ctypedef int *IntAddress
ctypedef double *FloatAddress

ctypedef object Indices
ctypedef object Route
ctypedef object Triple
ctypedef object Anything

cdef enum:
    ARRIVAL = 7
    QUEUED = 8
    EXPANDED = 16
    FLAGS = 31
    FLAG_BITS = 5
    TILE = 32
    PITCH = 34
    TILE_AREA = 34 * 34

cdef extern from *:
    """
    #include <string.h>
    static inline unsigned long long bugbot_eight_bytes(const void *address) {
        unsigned long long word; memcpy(&word, address, 8); return word;
    }
    #ifdef __GNUC__
    #define BUGBOT_PREFETCH(address) __builtin_prefetch(address)
    #define bugbot_lowest_bit(word) __builtin_ctzll(word)
    #define bugbot_highest_bit(word) (63 - __builtin_clzll(word))
    #else
    #include <intrin.h>
    #define BUGBOT_PREFETCH(address)
    static int bugbot_lowest_bit(unsigned __int64 word) {
        unsigned long bit; _BitScanForward64(&bit, word); return bit;
    }
    static int bugbot_highest_bit(unsigned __int64 word) {
        unsigned long bit; _BitScanReverse64(&bit, word); return bit;
    }
    #endif
    """
    void prefetch "BUGBOT_PREFETCH"(void *address) nogil
    Word eight_bytes "bugbot_eight_bytes"(void *address) nogil
    int lowest_bit "bugbot_lowest_bit"(Word word) nogil
    int highest_bit "bugbot_highest_bit"(Word word) nogil
