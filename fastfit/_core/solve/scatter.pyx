"""Mergeable centred moments in space.

Points are summed in a frame that is guessed from three of them. If that cancels, as it does for a
sliver, they are summed again in the frame that the sums gave.
"""

from libc.float cimport DBL_EPSILON
from libc.math cimport fabs, ldexp, sqrt
from libc.string cimport memcpy, memset

from fastfit._core.base.symmetric cimport entry
from fastfit._core.base.types cimport Status
from fastfit._core.base.vectors cimport add_multiple, combine, cross, inner, normalise
from fastfit._core.data.points cimport (
    Buffer,
    Extent,
    Pass,
    Reading,
    convert_if_short,
    find_extent,
    is_plain,
    is_selective,
    kernels as point_kernels,
    largest,
    precision,
    read_block,
    sweep,
    view_block,
)
from fastfit._core.solve.moments cimport LARGEST_EXPONENT, bounded_exponent, exponent_of
from fastfit._kernels.dispatch cimport kernel_table
from fastfit._kernels.jacobi cimport diagonalise, order_axes
from fastfit._kernels.point_table cimport (
    BLOCK,
    LARGEST_SAFE,
    RUN,
    SMALLEST_SAFE,
    SPACE,
    Block,
    Column,
)
from fastfit._kernels.space_table cimport JacobiRun, ScatterSums

kernels = (<const SpaceKernels*>kernel_table("points", "space_table"))[0]

# The points are summed again if centring and turning shrink a sum by more than this.
cdef double MOST_CANCELLATION = 256
cdef int MOST_TRIES = 6  # sums; each gains 16 digits, and only extreme weights need more than two


cdef void add_scatter(const Block* block, const void* frame, void* sums) noexcept nogil:
    kernels.scatter(block, <const Frame*>frame, <ScatterSums*>sums)


cdef Pass SCATTER_PASS = Pass(add_scatter, NULL, sizeof(ScatterSums), 0.7, Reading.SELECTED)


cdef inline void square_frame(Frame* frame) noexcept nogil:
    memset(frame.axes, 0, sizeof(frame.axes))
    frame.axes[0][0] = frame.axes[1][1] = frame.axes[2][2] = 1


cdef inline double value_of(const Column* column, Py_ssize_t index) noexcept nogil:
    cdef double value
    if is_plain(column):
        return (<const double*>column.data)[index]
    point_kernels.convert(column, index, 1, &value)
    return value


cdef inline void guess_frame(const Points* points, Frame* frame) noexcept nogil:
    """Span the frame by the two ends and the point 3/8 of the way along.

    In a grid the middle point is in line with the ends, and this one is not.
    """
    cdef double sides[2][3]
    cdef double* axis = frame.axes[0]
    cdef Py_ssize_t middle = points.count * 3 // 8
    cdef int k
    for k in range(SPACE):
        frame.origin[k], frame.offset[k] = value_of(&points.values[k], middle), 0
        sides[0][k] = value_of(&points.values[k], 0) - frame.origin[k]
        sides[1][k] = value_of(&points.values[k], points.count - 1) - frame.origin[k]
    k = inner(sides[1], sides[1]) > inner(sides[0], sides[0])
    axis[0], axis[1], axis[2] = sides[k][0], sides[k][1], sides[k][2]
    cross(sides[0], sides[1], frame.axes[2])
    cross(frame.axes[2], axis, frame.axes[1])
    if normalise(axis) & normalise(frame.axes[1]):
        cross(axis, frame.axes[1], frame.axes[2])
    else:
        square_frame(frame)


cdef bint guess_from_first_block(const Points* points, Frame* frame) noexcept nogil:
    """Guess from points that take part; return false if there are none."""
    cdef Py_ssize_t start = 0
    cdef Points chosen
    cdef Buffer buffer
    cdef Block block
    while start < points.count and not read_block(points, start, NULL, &buffer, &block):
        if block.count:
            view_block(&block, &chosen)
            guess_frame(&chosen, frame)
            return True
        start += BLOCK
    return False


cdef inline double rounding_floor(const Scatter* scatter, double relative) noexcept nogil:
    """Return the sum of squares that rounding each coordinate by this share could leave."""
    cdef const double* origin = &scatter.frame.origin[0]
    return relative * relative * (scatter.spread[0] + scatter.weight * inner(origin, origin))


cdef inline void centre(const ScatterSums* sums, Scatter* scatter, double* moments) noexcept nogil:
    """Move the frame to the centroid, and give the moments about it."""
    cdef double per = 1 / sums.weight
    cdef double mean[3]
    cdef int i, j
    scatter.count, scatter.weight = <int64_t>sums.count, sums.weight
    for i in range(3):
        mean[i] = sums.first[i] * per
        for j in range(i, 3):
            moments[entry(3, i, j)] = sums.second[entry(3, i, j)] - mean[i] * sums.first[j]
    combine(mean, scatter.frame.axes, scatter.frame.offset)


cdef inline bint is_settled(const ScatterSums* sums, Scatter* scatter) noexcept nogil:
    """Whether the spreads kept their digits, next to the sums that they came from."""
    cdef double[3] before = [sums.second[0], sums.second[3], sums.second[5]]
    cdef bint settled = True
    cdef double floor
    cdef int i, j
    for i in range(3):
        scatter.spread[i] = max(scatter.spread[i], 0.0)
        j = i % 2
        before[j], before[j + 1] = max(before[j], before[j + 1]), min(before[j], before[j + 1])
    floor = rounding_floor(scatter, 4 * DBL_EPSILON)
    for i in range(3):
        settled &= before[i] <= MOST_CANCELLATION * scatter.spread[i] + floor
    return settled


cdef int choose_scale(const Points* points, Scatter* scatter) except -1 nogil:
    cdef double size = 0
    cdef Extent extent
    cdef int k
    if find_extent(points, &extent):
        return Status.BAD_VALUE
    for k in range(SPACE):
        size = max(size, largest(&extent, k))
    scatter.scale.x = scatter.scale.y = exponent_of(size)
    scatter.scale.weight = exponent_of(largest(&extent, SPACE))
    square_frame(&scatter.frame)
    for k in range(SPACE):
        scatter.frame.origin[k], scatter.frame.offset[k] = ldexp(extent.low[k], -scatter.scale.x), 0
    return Status.OK


cdef inline bint is_ordinary(const ScatterSums* sums) noexcept nogil:
    cdef double squares = sums.second[0] + sums.second[3] + sums.second[5]
    return (
        SMALLEST_SAFE < sums.weight < LARGEST_SAFE
        and SMALLEST_SAFE * sums.weight < squares < LARGEST_SAFE * sums.weight
    )


cdef inline double coarsest(const Points* points) noexcept nogil:
    cdef const Column* values = &points.values[0]
    return max(precision(&values[0]), precision(&values[1]), precision(&values[2]))


cdef int measure_scatter(const Points* given, Scatter* scatter) except -1 nogil:
    """Accumulate the moments; NaN, inf and extreme magnitudes show in the sums."""
    cdef Points points = given[0]
    cdef bint is_checked = False
    cdef double moments[6]
    cdef ScatterSums sums
    cdef Buffer buffer
    cdef int tries
    scatter.count, scatter.scale, scatter.precision = 0, Scale(0, 0, 0), coarsest(given)
    convert_if_short(&points, &buffer)
    if points.count and not is_selective(&points):
        guess_frame(&points, &scatter.frame)
    elif not guess_from_first_block(&points, &scatter.frame):
        memset(&scatter.frame, 0, sizeof(Frame))
    for tries in range(MOST_TRIES):
        if sweep(&points, &scatter.scale, &SCATTER_PASS, &scatter.frame, &sums):
            return Status.BAD_VALUE
        scatter.count = <int64_t>sums.count
        if scatter.count and not (is_checked or is_ordinary(&sums)):
            is_checked = True
            if choose_scale(&points, scatter):
                return Status.BAD_VALUE
        elif not scatter.count:
            break
        else:
            centre(&sums, scatter, moments)
            diagonalise(moments, scatter.spread, scatter.frame.axes)
            if is_settled(&sums, scatter) or tries == MOST_TRIES - 1:
                break
            add_multiple(scatter.frame.origin, 1, scatter.frame.offset)
            memset(scatter.frame.offset, 0, sizeof(scatter.frame.offset))
    return Status.OK


cdef int measure_scatters(
    const Points* source, const Block* blocks, int count, Scatter* scatters
) except -1 nogil:
    """Do as `measure_scatter` does for up to RUN blocks, a stage at a time."""
    cdef double relative = coarsest(source)
    cdef ScatterSums sums[RUN]
    cdef double moments[6]
    cdef Scatter* scatter
    cdef JacobiRun run
    cdef Points points
    cdef int lane, i, k
    memset(sums, 0, sizeof(sums))
    if count < RUN:
        memset(&run, 0, sizeof(run))
    for lane in range(count):
        if not blocks[lane].count:
            return Status.NO_POINTS
        view_block(&blocks[lane], &points)
        guess_frame(&points, &scatters[lane].frame)
    for lane in range(count):
        kernels.scatter(&blocks[lane], &scatters[lane].frame, &sums[lane])
    for lane in range(count):
        centre(&sums[lane], &scatters[lane], moments)
        for i in range(3):
            run.values[i][lane] = moments[entry(3, i, i)]
            run.off[i][lane] = moments[entry(3, (i + 1) % 3, (i + 2) % 3)]
            for k in range(3):
                run.axes[i][k][lane] = scatters[lane].frame.axes[i][k]
    kernels.diagonalise(&run)
    for lane in range(count):
        scatter = &scatters[lane]
        for i in range(3):
            scatter.spread[i] = run.values[i][lane]
            for k in range(3):
                scatter.frame.axes[i][k] = run.axes[i][k][lane]
        order_axes(scatter.spread, scatter.frame.axes)
        scatter.scale = Scale(0, 0, 0)
        if not (is_ordinary(&sums[lane]) and is_settled(&sums[lane], scatter)):
            view_block(&blocks[lane], &points)
            if measure_scatter(&points, scatter):
                return Status.BAD_VALUE
        scatter.precision = relative
    return Status.OK


cdef bint is_rounding(const Scatter* scatter, int axis) noexcept nogil:
    """Whether rounding alone could scatter the points so far along this principal axis."""
    cdef const Frame* frame = &scatter.frame
    cdef double reach = 0
    cdef int k
    for k in range(SPACE):
        reach += fabs(frame.axes[axis][k] * (frame.origin[k] + frame.offset[k]))
    reach = 0.5 * reach * sqrt(scatter.weight) + 2 * sqrt(scatter.spread[0])
    return sqrt(scatter.spread[axis]) <= scatter.precision * reach


cdef void rescale(Scatter* scatter, Scale scale) noexcept nogil:
    cdef int length = scatter.scale.x - scale.x
    cdef int weight = scatter.scale.weight - scale.weight
    cdef int k
    scatter.weight = ldexp(scatter.weight, weight)
    for k in range(SPACE):
        scatter.frame.origin[k] = ldexp(scatter.frame.origin[k], length)
        scatter.frame.offset[k] = ldexp(scatter.frame.offset[k], length)
        scatter.spread[k] = ldexp(scatter.spread[k], weight + 2 * length)
    scatter.scale = scale


cdef Scale natural_scale(const Scatter* scatter) noexcept nogil:
    cdef const double* origin = &scatter.frame.origin[0]
    cdef double size = sqrt(scatter.spread[0] / scatter.weight)
    size += fabs(origin[0]) + fabs(origin[1]) + fabs(origin[2])
    cdef int length = -<int>LARGEST_EXPONENT
    if size:
        length = bounded_exponent(scatter.scale.x + exponent_of(size))
    return Scale(length, length, scatter.scale.weight + exponent_of(scatter.weight))


cdef void merge_scatters(Scatter* total, const Scatter* other) noexcept nogil:
    """Merge by summing seven outer products: each scatter's three axes, and the centroids' gap.

    This is done twice. The first sum finds the new axes, and on those a thin spread is a sum of
    small positive terms, which does not cancel.
    """
    cdef Scatter part = other[0]
    cdef double moments[6]
    cdef double terms[7][3]
    cdef double sizes[7]
    cdef double local[3]
    cdef double* gap = terms[6]
    cdef double share
    cdef Scale scale, rival
    cdef int i, j, k, _
    if not (total.count and part.count):
        total[0] = total[0] if total.count else part
        return
    scale, rival = natural_scale(total), natural_scale(&part)
    scale = Scale(max(scale.x, rival.x), max(scale.x, rival.x), max(scale.weight, rival.weight))
    rescale(total, scale)
    rescale(&part, scale)
    if part.weight > total.weight:  # the centroid then moves the lesser way
        part, total[0] = total[0], part
    share = part.weight / (total.weight + part.weight)
    for k in range(3):
        gap[k] = (part.frame.origin[k] - total.frame.origin[k]) + (
            part.frame.offset[k] - total.frame.offset[k]
        )
        sizes[k], sizes[3 + k] = total.spread[k], part.spread[k]
    sizes[6] = total.weight * share
    memcpy(terms[0], total.frame.axes, sizeof(total.frame.axes))
    memcpy(terms[3], part.frame.axes, sizeof(part.frame.axes))
    for _ in range(2):
        memset(moments, 0, sizeof(moments))
        for k in range(7):
            for i in range(3):
                local[i] = inner(total.frame.axes[i], terms[k])
                for j in range(i + 1):
                    moments[entry(3, j, i)] += sizes[k] * local[i] * local[j]
        diagonalise(moments, total.spread, total.frame.axes)
    for k in range(3):
        total.spread[k] = max(total.spread[k], 0.0)
    add_multiple(total.frame.offset, share, gap)
    total.weight += part.weight
    total.count += part.count
    total.precision = max(total.precision, part.precision)
