from fastfit._core.solve.extremes cimport Contacts, Survey


cdef int find_zone(Survey* survey, Contacts* contacts) except -1 nogil
