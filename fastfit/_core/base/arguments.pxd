from fastfit._core.base.types cimport Options


cdef int find_method(object name, tuple allowed) except -1
cdef double real_number(object value, str name) except? -1
cdef double positive_number(object value, str name) except -1
cdef Py_ssize_t whole_number(object value, str name, Py_ssize_t least, Py_ssize_t most) except -1
cdef tuple pair(object values, str complaint)
cdef bint has_axes(object values) except -1
cdef int choose_radius(Options* options, object radius) except -1
cdef int choose_robust(Options* options, object robust, object threshold, object seed) except -1
cdef int omits_nan(object nan_policy) except -1
