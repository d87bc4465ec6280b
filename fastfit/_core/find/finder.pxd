from fastfit._core.base.lists cimport List
from fastfit._core.find.old.judge cimport Problem
from fastfit._core.find.trace cimport Survey, Trace


cdef inline Trace* trace_at(const List* traces, Py_ssize_t index) noexcept nogil:
    return <Trace*>traces.items + index


cdef int find_traces(
    Survey* survey, const Problem* sought, const Problem* rival, List* found
) except -1 nogil
