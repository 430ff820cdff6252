# What the names in native.py mean to the C compiler.
from libc.math cimport atan2, cos, exp, fabs, floor, fmax, fmin, sin, sqrt

ctypedef void Void
ctypedef bint Bool
ctypedef unsigned char Byte
ctypedef unsigned short Short
ctypedef int Int32
ctypedef Py_ssize_t Int
ctypedef long long Long
ctypedef unsigned long long Word
ctypedef double Float

ctypedef signed char[::1] SignedBytes
ctypedef unsigned char[::1] Bytes
ctypedef unsigned short[::1] Shorts
ctypedef int[::1] Ints
ctypedef long long[::1] Longs
ctypedef unsigned long long[::1] Words
ctypedef double[::1] Floats
ctypedef signed char[:, ::1] Cells
ctypedef int[:, ::1] IntPairs
ctypedef double[:, ::1] Points

ctypedef object Boxes
ctypedef object Check
ctypedef object Indices
ctypedef object Route
ctypedef object Triple
ctypedef object Anything

cdef extern from *:
    """
    #ifdef __GNUC__
    #define BUGBOT_PREFETCH(address) __builtin_prefetch(address)
    #else
    #define BUGBOT_PREFETCH(address)
    #endif
    """
    void prefetch "BUGBOT_PREFETCH"(void *address) nogil
