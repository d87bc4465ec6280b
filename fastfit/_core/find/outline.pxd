from fastfit._core.find.old.judge cimport Problem
from fastfit._core.find.trace cimport Survey, Trace


cdef int is_strung(Survey* survey, const Trace* circle, const Problem* lines) except -1 nogil
cdef int join_arcs(Survey* survey, Trace* traces, int count) except -1 nogil
