cdef list line_fields()
