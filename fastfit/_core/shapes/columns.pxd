from fastfit._core.base.types cimport Fit

cdef enum:
    MOST_COLUMNS = 48

cdef enum Shared:  # the columns that every shape has, after its own
    COUNT
    WEIGHT
    SQUARES
    VARIANCE
    THRESHOLD
    VOTES
    SCALE_X
    SCALE_Y
    SCALE_WEIGHT
    FLAGS
    STATUS
    SHARED_COLUMNS


cdef struct Member:  # of a Fit, in bytes
    int offset, size


cdef struct Stored:  # a column of many fits
    char* data  # NULL if it is not stored
    Py_ssize_t stride  # 0 if every row has the one value


cdef struct Columns:
    int count
    const Member* members
    Stored at[MOST_COLUMNS]
    void (*derive)(Fit*) noexcept nogil  # fills in the columns that are not stored; or NULL


cdef inline double* row_of(const Columns* columns, int column, Py_ssize_t row) noexcept nogil:
    """Return where a row goes in a column of doubles, or NULL if that is not stored."""
    return <double*>columns.at[column].data + row if columns.at[column].data != NULL else NULL


cdef inline Stored shared_column(const Columns* columns, Shared column) noexcept nogil:
    return columns.at[columns.count - <int>Shared.SHARED_COLUMNS + <int>column]


cdef inline double stored_at(Stored column, Py_ssize_t row) noexcept nogil:
    return (<const double*>(column.data + row * column.stride))[0]


cdef void write_plain_rows(
    const Columns* columns, Py_ssize_t row, const double* sizes, int flags
) noexcept nogil
