from fastfit._core.find.survey cimport Survey, Trace
from fastfit._core.find.tree cimport Strip

cdef double CLEARLY, MORE, MOSTLY, WHOLLY, SLENDER, SMOOTH, ROUND, ROUGH, BENT
cdef double ELLIPSE_COVERAGE


cdef bint read_residuals(const Strip* band, Trace* trace) noexcept nogil
cdef int has_its_form(Survey* survey, const Trace* trace) except -1 nogil
cdef bint beats_chance(Survey* survey, Trace* trace) noexcept nogil
