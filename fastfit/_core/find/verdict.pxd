from fastfit._core.base.types cimport Points
from fastfit._core.find.old.judge cimport Problem
from fastfit._core.find.trace cimport Survey, Trace
from fastfit._core.find.tree cimport Strip


cdef double noise_band(const Trace* trace) noexcept nogil
cdef bint is_hollow(const Strip* strip, const Trace* trace) noexcept nogil
cdef double line_rms(const Problem* lines, const Points* points) except -1 nogil
cdef int is_bent(
    Survey* survey, const Trace* circle, const Problem* lines, bint is_rival
) except -1 nogil
cdef int breaks_bounds(Survey* survey, const Trace* circle) except -1 nogil
cdef bint beats_chance(Survey* survey, Trace* trace) noexcept nogil
