from fastfit._core.solve.extremes cimport Survey


cdef int find_enclosing(Survey* survey) except -1 nogil
