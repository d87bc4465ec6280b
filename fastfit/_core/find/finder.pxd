from fastfit._core.find.survey cimport Survey
from fastfit._core.find.tree cimport Tree


cdef int find_traces(Survey* survey, Tree* rest) except -1 nogil
