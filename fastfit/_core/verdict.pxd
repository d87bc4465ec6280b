from fastfit._core.judge cimport Problem
from fastfit._core.trace cimport Survey, Trace
from fastfit._core.tree cimport Strip


cdef double noise_band(const Trace* trace) noexcept nogil
cdef bint is_hollow(const Strip* strip, const Trace* trace) noexcept nogil
cdef int is_true_to_kind(
    Survey* survey, const Trace* trace, const Problem* other, bint is_rival
) except -1 nogil
cdef bint beats_chance(Survey* survey, Trace* trace) noexcept nogil
