# The slope or intercept in each window of a fixed count. _core/drivers/rolling.pyx has the method.
from libc.math cimport NAN

from fastfit._kernels.point_table cimport WIDEST
from fastfit._kernels.series_table cimport STAGED_WINDOWS, Coefficient


cdef extern from "scans.h" nogil:
    vec running_sum(vec value)
    vec backwards(vec value)
    vec last_lane(vec value)  # in every lane

# A sum of squares under this may have lost digits to underflow.
cdef double LEAST_SPREAD = 1e-200

cdef enum:  # the sums, of u = x - pivot and v = y - pivot
    U
    V
    UU
    UV
    SUMS


cdef inline vec solve_window(
    const vec* sums, vec per_point, vec pivot_x, vec pivot_y, Coefficient wanted
) noexcept nogil:
    cdef vec minus_mean = sums[U] * (splat(0) - per_point)
    cdef vec spread = fmadd(minus_mean, sums[U], sums[UU])
    cdef vec slope = fmadd(minus_mean, sums[V], sums[UV]) / spread
    slope = slope + (spread - spread)  # NaN if the spread overflowed
    slope = either(above(spread, splat(LEAST_SPREAD)), slope, splat(NAN))
    if wanted == Coefficient.SLOPES:
        return slope
    return fmadd(slope, minus_mean - pivot_x, fmadd(sums[V], per_point, pivot_y))


cdef inline void carry_on(vec* sums, vec u, vec v) noexcept nogil:
    """Continue the running sums from their last lanes."""
    sums[U] = last_lane(sums[U]) + running_sum(u)
    sums[V] = last_lane(sums[V]) + running_sum(v)
    sums[UU] = last_lane(sums[UU]) + running_sum(u * u)
    sums[UV] = last_lane(sums[UV]) + running_sum(u * v)


cdef inline void clear(vec* sums) noexcept nogil:
    cdef int k
    for k in range(SUMS):
        sums[k] = splat(0)


cdef void short_windows(
    const double* x, const double* y, Py_ssize_t windows, Py_ssize_t size, Coefficient wanted,
    double* out,
) noexcept nogil:
    """Sum each window afresh, about its first point."""
    cdef vec per_point = splat(1.0 / size), u, v
    cdef vec sums[SUMS]
    cdef Py_ssize_t i = 0, j
    while i < windows:
        clear(sums)
        for j in range(i + 1, i + size):
            u, v = load(x + j) - load(x + i), load(y + j) - load(y + i)
            sums[U], sums[UU] = sums[U] + u, fmadd(u, u, sums[UU])
            sums[V], sums[UV] = sums[V] + v, fmadd(u, v, sums[UV])
        store(out + i, solve_window(sums, per_point, load(x + i), load(y + i), wanted))
        i += LANES


cdef inline void sum_behind(
    const double* x, const double* y, Py_ssize_t size, double* behind, Py_ssize_t stride
) noexcept nogil:
    """Give the sums from each point of a block to its last. This spills into the block before."""
    cdef vec pivot_x = splat(x[size - 1]), pivot_y = splat(y[size - 1])
    cdef vec sums[SUMS]
    cdef int k
    clear(sums)
    while size > 0:
        size -= LANES
        carry_on(sums, backwards(load(x + size)) - pivot_x, backwards(load(y + size)) - pivot_y)
        for k in range(SUMS):
            store(behind + k * stride + size, backwards(sums[k]))


cdef inline void finish_block(
    const double* x, const double* y, Py_ssize_t windows, vec per_point, const double* behind,
    Py_ssize_t stride, Coefficient wanted, double* out,
) noexcept nogil:
    """Add the sums from the pivot, at x[0], to each window's end."""
    cdef vec pivot_x = splat(x[0]), pivot_y = splat(y[0])
    cdef vec ahead[SUMS]
    cdef vec sums[SUMS]
    cdef Py_ssize_t i = 0
    cdef int k
    clear(ahead)
    while i < windows:
        carry_on(ahead, load(x + i) - pivot_x, load(y + i) - pivot_y)
        for k in range(SUMS):
            sums[k] = ahead[k] + load(behind + k * stride + i)
        store(out + i, solve_window(sums, per_point, pivot_x, pivot_y, wanted))
        i += LANES


cdef void window_lines(
    const double* x, const double* y, Py_ssize_t windows, Py_ssize_t size, Coefficient wanted,
    double* room, double* out,
) noexcept nogil:
    """Give NaN for a window that needs more care. x and y also have room before their start."""
    cdef Py_ssize_t stride = size + STAGED_WINDOWS + 2 * WIDEST
    cdef Py_ssize_t first = 0, blocks, block, at
    cdef vec per_point = splat(1.0 / size)
    cdef double* behind = room + WIDEST
    if size <= 2 * LANES:
        short_windows(x, y, windows, size, wanted, out)
        return
    while first < windows:  # several blocks at a time, so that no load waits for a store
        blocks = (min(windows - first, <Py_ssize_t>STAGED_WINDOWS) - 1) // size + 1
        for block in range(blocks - 1, -1, -1):
            at = first + block * size
            sum_behind(x + at, y + at, size, behind + block * size, stride)
        for block in range(blocks):
            at = first + block * size
            finish_block(
                x + at + size - 1, y + at + size - 1, min(size, windows - at), per_point,
                behind + block * size, stride, wanted, out + at,
            )
        first += blocks * size
