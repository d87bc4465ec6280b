cdef extern from "prefetch.h" nogil:
    void prefetch(const void* address)  # any address is safe
    void prefetch_far(const void* address)  # to the second-level cache, which queues more
