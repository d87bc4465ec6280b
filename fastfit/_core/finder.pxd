from fastfit._core.judge cimport Problem
from fastfit._core.trace cimport Survey, Trace


cdef struct Traces:
    Trace* items  # the owner frees them
    int count, room


cdef int find_traces(
    Survey* survey, const Problem* sought, const Problem* rival, Traces* found
) except -1 nogil
