from fastfit._core.find.survey cimport Survey, Trace

cdef double MOST_BLUR, EXACT


cdef double luck(int parameters, int count) noexcept nogil
cdef int claim(Survey* survey, Trace* trace) except -1 nogil
