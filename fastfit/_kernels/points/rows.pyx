# Finish a run of plain lines from their moments, a line in each lane, as `solve_line` would; and
# sum the moments of stacked groups.
from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport NAN

from fastfit._kernels.point_table cimport (
    CLEARLY_ELONGATED,
    LARGEST_SAFE,
    RUN,
    SMALLEST_SAFE,
    AxesRun,
    Column,
    MomentRun,
    X,
    Y,
)
from fastfit._kernels.row_table cimport (
    LONGEST_STACKED,
    MOST_BATCH_CANCELLATION,
    LineRows,
    RowKernels,
)

include "trends.pyx"


cdef inline vmask is_safe(vec squares, vec weight) noexcept nogil:
    return both(
        above(squares, splat(SMALLEST_SAFE) * weight), above(splat(LARGEST_SAFE) * weight, squares)
    )


cdef inline int finish_lines(
    const MomentRun* run, const AxesRun* axes, int i, const LineRows* out
) noexcept nogil:
    cdef vec weight = load(run.weight + i), xx = load(run.xx + i)
    cdef vec slope = load(run.slope + i), squares = load(run.rss + i)
    cdef vec explained = slope * (slope * xx)
    cdef vec x = load(run.origin_x + i) + load(run.mean_x + i)
    cdef vec y = load(run.origin_y + i) + load(run.mean_y + i)
    cdef vec rest_x = (load(run.origin_x + i) - x) + load(run.mean_x + i)
    cdef vec rest_y = (load(run.origin_y + i) - y) + load(run.mean_y + i)
    cdef vec normal_x = splat(-1) * slope, normal_y = splat(1), spread = xx
    cdef vec gap, major
    cdef vmask sound = both(above(load(run.is_settled + i), splat(0)), is_safe(xx, weight))
    if axes == NULL:
        sound = both(sound, is_safe(squares + explained, weight))
    else:
        gap, major = load(axes.gap + i), load(axes.major + i)
        sound = both(sound, is_safe(xx + (squares + explained), weight))
        sound = both(sound, above(gap, splat(CLEARLY_ELONGATED) * major))
        sound = both(sound, above(load(axes.run + i), splat(0)))
        store(out.r_squared + i, explained / (explained + squares))
        slope = either(above(squares, splat(0)), load(axes.rise + i) / load(axes.run + i), slope)
        normal_x, normal_y = splat(0) - load(axes.along_y + i), load(axes.along_x + i)
        spread, squares = gap * (gap / major), load(axes.minor + i)
        store(out.normal_x + i, normal_x)
        store(out.normal_y + i, normal_y)
    store(out.x + i, x)
    store(out.y + i, y)
    store(out.level + i, normal_x * rest_x + normal_y * rest_y)
    store(out.slope + i, slope)
    store(out.spread + i, spread)
    store(out.squares + i, either(sound, squares, splat(NAN)))
    return mask_bits(sound)


cdef bint line_rows(const MomentRun* run, const LineRows* out) noexcept nogil:
    cdef int sound = (1 << LANES) - 1
    cdef AxesRun axes
    cdef int i
    if out.normal_x == NULL:
        for i in range(RUN // LANES):
            sound &= finish_lines(run, NULL, i * LANES, out)
    else:
        for i in range(RUN):
            axes.xx[i], axes.slope[i], axes.rss[i] = run.xx[i], run.slope[i], run.rss[i]
        axes_of_run(&axes, RUN)
        for i in range(RUN // LANES):
            sound &= finish_lines(run, &axes, i * LANES, out)
    return sound != (1 << LANES) - 1


cdef inline vec signed_as(vec sign, vec value) noexcept nogil:
    return either(above(splat(0), sign), splat(0) - value, value)


cdef void sum_stacked(
    const Column* columns, const Py_ssize_t* across, int count, MomentRun* run
) noexcept nogil:
    """Sum a group in each lane, in the frame that `guess_frame` would give it."""
    cdef double room[2][LONGEST_STACKED * RUN]
    cdef const double* x
    cdef const double* y
    cdef WideSums sums
    cdef WideFrame frame
    cdef vec back, forth, rise, span
    cdef int i, j
    gather_frames(&columns[X], across[X], 0, count, RUN, room[X])
    gather_frames(&columns[Y], across[Y], 0, count, RUN, room[Y])
    for i in range(RUN // LANES):
        x, y = room[X] + i * LANES, room[Y] + i * LANES
        frame.x, frame.y = load(x + count // 2 * RUN), load(y + count // 2 * RUN)
        back, forth = load(x) - frame.x, load(x + (count - 1) * RUN) - frame.x
        span = vabs(back) + vabs(forth)
        rise = signed_as(back, load(y) - frame.y)
        rise = rise + signed_as(forth, load(y + (count - 1) * RUN) - frame.y)
        frame.minus_shear = where(above(span, splat(0)), (splat(0) - rise) / span)
        sums = no_sums()
        for j in range(count):
            add_line_terms(&frame, &sums, load(x + j * RUN), load(y + j * RUN), splat(1))
        sums.w = splat(count)
        store(run.origin_x + i * LANES, frame.x)
        store(run.origin_y + i * LANES, frame.y)
        store(run.shear + i * LANES, splat(0) - frame.minus_shear)
        centre_sums(&sums, False, MOST_BATCH_CANCELLATION, run, i * LANES, RUN)


cdef RowKernels row_kernels = RowKernels(sum_stacked, trends, line_rows)
row_table = PyCapsule_New(&row_kernels, NULL, NULL)
