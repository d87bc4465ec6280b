from fastfit._core.find.survey cimport Kind, Survey, Trace
from fastfit._kernels.point_table cimport Model


cdef bint is_thinner(const Kind* kind, double sigma, const Trace* owner) noexcept nogil
cdef void note_misshapen(Survey* survey, const Trace* trace) noexcept nogil
cdef bint start_trace(
    Survey* survey, const Kind* kind, const Model* model, double sigma, Trace* trace
) noexcept nogil
cdef int grow(Survey* survey, Trace* trace, bint contends) except -1 nogil
