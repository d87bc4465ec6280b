from fastfit._core.find.survey cimport Survey, Trace


cdef void note_tried(Survey* survey, const Trace* trace) noexcept nogil
cdef int develop(Survey* survey, Trace* seed) except -1 nogil
