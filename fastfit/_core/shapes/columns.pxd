cdef enum:
    MOST_COLUMNS = 48


cdef struct Member:  # of a Fit, in bytes
    int offset, size


cdef struct Stored:  # a column of many fits
    char* data  # NULL if it is not stored
    Py_ssize_t stride  # 0 if every row has the one value


cdef inline double stored_at(Stored column, Py_ssize_t row) noexcept nogil:
    return (<const double*>(column.data + row * column.stride))[0]
