from fastfit._core.find.trace cimport Survey, Trace
from fastfit._core.robust.judge cimport Problem


cdef struct Traces:
    Trace* items  # the owner frees them
    int count, room


cdef int find_traces(
    Survey* survey, const Problem* sought, const Problem* rival, Traces* found
) except -1 nogil
