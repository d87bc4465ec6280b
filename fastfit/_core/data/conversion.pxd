cimport numpy as cnp


cpdef bint may_have_unit(object values) except -1
cdef bint is_plain_array(object values) noexcept
cdef tuple array_and_mask(object values, str name)
cdef cnp.ndarray real_array(object values, str name)
cdef cnp.ndarray contiguous_floats(object values, str name)
cdef object mask_of(object values)
