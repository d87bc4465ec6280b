from fastfit._core.solve.extremes cimport Contacts, Survey


cdef int find_inscribed(Survey* survey, Contacts* contacts) except -1 nogil
