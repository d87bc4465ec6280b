from fastfit._core.image.segments.growth cimport Track


cdef bint is_arc(const Track* track, Track* spare) noexcept nogil
