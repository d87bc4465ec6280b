cimport numpy as cnp


cdef cnp.ndarray real_array(object values, str name)
cdef cnp.ndarray contiguous_floats(object values, str name)
cdef object mask_of(object values)
