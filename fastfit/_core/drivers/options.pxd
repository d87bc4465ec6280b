from fastfit._core.base.types cimport Method, Options

cdef tuple METHOD_NAMES

cdef void default_options(Options* options, Method method) noexcept nogil
cdef int choose_line(
    Options* options, object method, object weights, object sigma_x, object sigma_y,
    object correlation, object through,
) except -1
cdef int choose_circle(Options* options, object method, object radius) except -1
cdef int choose_robust(Options* options, object robust, object threshold, object seed) except -1
cdef int omits_nan(object nan_policy) except -1
cdef double positive_number(object value, str name) except -1
cdef Py_ssize_t whole_number(object value, str name, Py_ssize_t least, Py_ssize_t most) except -1
