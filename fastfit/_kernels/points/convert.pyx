# Any real dtype, stride and byte order, to contiguous float64.
from libc.math cimport INFINITY, NAN, ldexp
from libc.stdint cimport (
    int8_t,
    int16_t,
    int32_t,
    int64_t,
    uint8_t,
    uint16_t,
    uint32_t,
    uint64_t,
)
from libc.string cimport memcpy

from fastfit._kernels.point_table cimport MOST_ACROSS, PADDED, WIDEST, Column, Kind
from fastfit._kernels.prefetch cimport prefetch_far

ctypedef long double long_double

ctypedef fused number:
    double
    float
    int64_t
    int32_t
    int16_t
    int8_t
    uint64_t
    uint32_t
    uint16_t
    uint8_t
    long_double


cdef inline void widen(
    const number* source, Py_ssize_t stride, int count, double* out
) noexcept nogil:
    cdef Py_ssize_t i
    if stride == sizeof(number):  # apart, so that the compiler vectorises it
        for i in range(count):
            out[i] = <double>source[i]
    elif stride == -<Py_ssize_t>sizeof(number):
        for i in range(count):
            out[i] = <double>source[-i]
    else:
        for i in range(count):
            out[i] = <double>(<const number*>(<const char*>source + i * stride))[0]


cdef inline void widen_pairs(const number* source, int count, double* x, double* y) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        x[i] = <double>source[2 * i]
        y[i] = <double>source[2 * i + 1]


cdef inline double from_small_integer(int64_t value, uint64_t* too_large) noexcept nogil:
    """Convert below 2^51 by adding into a double's low bits; no vector instruction does it."""
    cdef uint64_t bits = <uint64_t>value + 0x4338000000000000ULL
    cdef double shifted
    too_large[0] |= (<uint64_t>value + (1ULL << 51)) >> 52
    memcpy(&shifted, &bits, 8)
    return shifted - 6755399441055744.0


cdef bint widen_small_integers(const int64_t* source, int count, double* out) noexcept nogil:
    cdef uint64_t too_large = 0
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = from_small_integer(source[i], &too_large)
    return not too_large


cdef bint widen_small_pairs(const int64_t* source, int count, double* x, double* y) noexcept nogil:
    cdef uint64_t too_large = 0
    cdef Py_ssize_t i
    for i in range(count):
        x[i] = from_small_integer(source[2 * i], &too_large)
        y[i] = from_small_integer(source[2 * i + 1], &too_large)
    return not too_large


cdef double from_half(uint16_t bits) noexcept nogil:
    cdef int exponent = (bits >> 10) & 31
    cdef int fraction = bits & 1023
    cdef double size
    if exponent == 31:
        size = NAN if fraction else INFINITY
    elif exponent == 0:
        size = ldexp(fraction, -24)
    else:
        size = (fraction + 1024) * <double>(1 << exponent) / (1 << 25)
    return -size if bits >> 15 else size


cdef void convert_native(
    const char* data, Py_ssize_t stride, Kind kind, int count, double* out
) noexcept nogil:
    cdef Py_ssize_t i
    if kind == Kind.FLOAT64:
        widen(<const double*>data, stride, count, out)
    elif kind == Kind.FLOAT32:
        widen(<const float*>data, stride, count, out)
    elif kind == Kind.INT64:
        if not (stride == 8 and widen_small_integers(<const int64_t*>data, count, out)):
            widen(<const int64_t*>data, stride, count, out)
    elif kind == Kind.INT32:
        widen(<const int32_t*>data, stride, count, out)
    elif kind == Kind.INT16:
        widen(<const int16_t*>data, stride, count, out)
    elif kind == Kind.INT8:
        widen(<const int8_t*>data, stride, count, out)
    elif kind == Kind.UINT64:
        widen(<const uint64_t*>data, stride, count, out)
    elif kind == Kind.UINT32:
        widen(<const uint32_t*>data, stride, count, out)
    elif kind == Kind.UINT16:
        widen(<const uint16_t*>data, stride, count, out)
    elif kind == Kind.UINT8:
        widen(<const uint8_t*>data, stride, count, out)
    elif kind == Kind.LONG_DOUBLE:
        widen(<const long_double*>data, stride, count, out)
    else:
        for i in range(count):
            out[i] = from_half((<const uint16_t*>(data + i * stride))[0])


cdef void convert_about(
    const Column* column, const char* data, Py_ssize_t stride, int count, double* out
) noexcept nogil:
    """Take off the origin before rounding. An integer's top 53 bits and the rest are each exact."""
    cdef double origin = column.origin
    cdef uint64_t bits, top
    cdef Py_ssize_t i
    if column.kind == Kind.LONG_DOUBLE:
        for i in range(count):
            out[i] = <double>((<const long_double*>(data + i * stride))[0] - origin)
        return
    for i in range(count):
        bits = (<const uint64_t*>(data + i * stride))[0]
        top = bits >> 11 << 11
        out[i] = <double><int64_t>top if column.kind == Kind.INT64 else <double>top
        out[i] = (out[i] - origin) + <int>(bits - top)


cdef inline void convert_aligned(
    const Column* column, const char* data, Py_ssize_t stride, int count, double* out
) noexcept nogil:
    if column.origin:
        convert_about(column, data, stride, count, out)
    else:
        convert_native(data, stride, column.kind, count, out)


cdef enum:
    STAGED = 64  # unaligned or byte-swapped values are copied to native form so many at a time
    ROWS_AHEAD = 16  # frames to prefetch ahead, since the CPU's own prefetcher stops at a jump


cdef inline void stage(
    const Column* column, const char* data, int size, int count, char* out
) noexcept nogil:
    cdef Py_ssize_t stride = column.stride
    cdef Py_ssize_t i, byte
    if not column.swapped:
        for i in range(count):
            memcpy(out + i * size, data + i * stride, size)
    elif stride == size:  # apart, so that the compiler vectorises it
        for i in range(count):
            for byte in range(size):
                out[i * size + byte] = data[i * size + size - 1 - byte]
    else:
        for i in range(count):
            for byte in range(size):
                out[i * size + byte] = data[i * stride + size - 1 - byte]


cdef void convert(const Column* column, Py_ssize_t start, int count, double* out) noexcept nogil:
    cdef const char* data = column.data + start * column.stride
    cdef long_double staged[STAGED]
    cdef int done = 0
    cdef int part
    if not column.awkward:
        convert_aligned(column, data, column.stride, count, out)
        return
    while done < count:
        part = min(count - done, <int>STAGED)
        if column.size == 8:  # a constant size compiles to one instruction
            stage(column, data + done * column.stride, 8, part, <char*>staged)
        elif column.size == 4:
            stage(column, data + done * column.stride, 4, part, <char*>staged)
        else:
            stage(column, data + done * column.stride, column.size, part, <char*>staged)
        convert_aligned(column, <char*>staged, column.size, part, out + done)
        done += part


cdef void convert_across(
    const Column* column, Py_ssize_t across, int width, int count, Py_ssize_t pitch, double* out
) noexcept nogil:
    """Convert groups that lie `across` bytes apart, a row at a time; each is padded to WIDEST."""
    cdef double rows[WIDEST][MOST_ACROSS]
    cdef int per_line = <int>max(1, 64 // max(across, -across))
    cdef Column row = column[0]
    cdef Py_ssize_t start = 0
    cdef Py_ssize_t group, i
    row.stride = across
    while start < count:
        for i in range(WIDEST):
            row.data = column.data + min(start + i, count - 1) * column.stride
            group = 0
            while group < width + per_line:
                prefetch_far(row.data + ROWS_AHEAD * column.stride + group * across)
                group += per_line
            convert(&row, 0, width, rows[i])
        for group in range(width):
            for i in range(WIDEST):
                out[group * pitch + start + i] = rows[i][group]
        start += WIDEST


cdef bint convert_pairs(
    const char* data, Kind kind, int count, double* x, double* y
) noexcept nogil:
    """Convert both columns of an (n, 2) array at once; return false for an unusual dtype."""
    if kind == Kind.FLOAT64:
        widen_pairs(<const double*>data, count, x, y)
    elif kind == Kind.FLOAT32:
        widen_pairs(<const float*>data, count, x, y)
    elif kind == Kind.INT32:
        widen_pairs(<const int32_t*>data, count, x, y)
    else:
        return kind == Kind.INT64 and widen_small_pairs(<const int64_t*>data, count, x, y)
    return True


cdef inline void widen_triples(const number* source, int count, double* out) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = <double>source[3 * i]
        out[i + PADDED] = <double>source[3 * i + 1]
        out[i + 2 * PADDED] = <double>source[3 * i + 2]


cdef bint convert_triples(const char* data, Kind kind, int count, double* out) noexcept nogil:
    """Do the same for an (n, 3) array, into columns that lie PADDED apart."""
    if kind == Kind.FLOAT64:
        widen_triples(<const double*>data, count, out)
    elif kind == Kind.FLOAT32:
        widen_triples(<const float*>data, count, out)
    return kind <= Kind.FLOAT32
