"""Mergeable centred moments: one pass over memory, with the accuracy of two.

Each block is summed about one of its own points and a guess at its slope. If that cancels, the
block is summed again while it is still in cache. Blocks then merge by the pairwise update.
"""

from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport copysign, fabs, frexp, ldexp, sqrt
from libc.string cimport memcmp

from fastfit._core.base.types cimport Status
from fastfit._core.data.points cimport (
    Extent,
    Pass,
    Reading,
    find_extent,
    is_plain,
    kernels,
    largest,
    sweep,
    takes_every_point,
    view_block,
)
from fastfit._kernels.point_table cimport (
    BLOCK,
    LARGEST_SAFE,
    PLANE,
    SMALLEST_SAFE,
    UNWEIGHTED,
    AxesRun,
    MomentRun,
    X,
    Y,
    value_at,
)

# A range under this share of the largest coordinate would be lost if that set the scale.
cdef double HIDDEN = 1e-25

cdef enum:
    MOST_TRIES = 16  # sums of a block; each gains a dozen digits or so, and few need over two


cdef inline void guess_frame(const Block* block, MomentRun* run, int lane) noexcept nogil:
    """Sum about the middle point, and the slope to the two ends, weighted by distance in x."""
    cdef int last = block.count - 1
    cdef double x = value_at(block, X, block.count >> 1)
    cdef double y = value_at(block, Y, block.count >> 1)
    cdef double back = value_at(block, X, 0) - x
    cdef double forth = value_at(block, X, last) - x
    cdef double span = fabs(back) + fabs(forth)
    cdef double rise = copysign(1, back) * (value_at(block, Y, 0) - y)
    rise += copysign(1, forth) * (value_at(block, Y, last) - y)
    set_frame(run, lane, x, y, rise / span if span != 0 else 0)


cdef inline void set_frame(
    MomentRun* run, int lane, double x, double y, double shear
) noexcept nogil:
    run.origin_x[lane] = x
    run.origin_y[lane] = y
    run.shear[lane] = shear


cdef inline void shift_z(Moments* moments, double dx, double dy) noexcept nogil:
    """Move the point from which the squared distance z is measured by (-dx, -dy)."""
    cdef double xz = moments.xz + 2 * (dx * moments.xx + dy * sum_xy(moments))
    cdef double yz = moments.yz + 2 * (dx * sum_xy(moments) + dy * sum_yy(moments))
    moments.zz += 2 * (dx * (moments.xz + xz) + dy * (moments.yz + yz))
    moments.xz = xz
    moments.yz = yz


cdef inline void sum_blocks(
    const Block* blocks, int count, bint circles, MomentRun* run
) noexcept nogil:
    if circles:
        kernels.circle_moments(blocks, count, run)
    else:
        kernels.line_moments(blocks, count, run)


cdef inline void take_lane(
    const MomentRun* run, int lane, bint circles, Moments* out
) noexcept nogil:
    out.weight = run.weight[lane]
    out.origin_x = run.origin_x[lane]
    out.origin_y = run.origin_y[lane]
    out.mean_x = run.mean_x[lane]
    out.mean_y = run.mean_y[lane]
    out.xx = run.xx[lane]
    out.slope = run.slope[lane]
    out.rss = run.rss[lane]
    out.xz = run.xz[lane] if circles else 0
    out.yz = run.yz[lane] if circles else 0
    out.zz = run.zz[lane] if circles else 0
    if circles:
        shift_z(out, -out.mean_x, -out.mean_y)


cdef inline bint is_upright(const Moments* moments) noexcept nogil:
    """Whether xx has underflowed, and with it the part of yy that a huge slope stands for."""
    return moments.xx < DBL_MIN and fabs(moments.slope) > LARGEST_SAFE


cdef void sum_again(const Block* block, double shear, bint circles, Moments* out) noexcept nogil:
    """Take the sums in the better frame that the last ones give, until they do not cancel."""
    cdef MomentRun run
    cdef int _
    for _ in range(MOST_TRIES - 1):
        if out.xx + out.rss <= DBL_MAX and not is_upright(out):
            set_frame(&run, 0, out.origin_x + out.mean_x, out.origin_y + out.mean_y, out.slope)
        elif shear != 0:  # a wild guess overflowed, or hid the spread of y
            set_frame(&run, 0, out.origin_x, out.origin_y, 0)
        else:  # the points themselves overflow
            return
        shear = run.shear[0]
        sum_blocks(block, 1, circles, &run)
        take_lane(&run, 0, circles, out)
        if run.is_settled[0] and not is_upright(out):
            return


cdef inline void finish_block(
    const Block* block, const MomentRun* run, int lane, bint circles, Moments* out
) noexcept nogil:
    out.count = block.count
    take_lane(run, lane, circles, out)
    if not run.is_settled[lane] or is_upright(out):
        sum_again(block, run.shear[lane], circles, out)


cdef inline void add_point(Moments* moments, double weight, double dx, double dy) noexcept nogil:
    """Add weight (dx, dy)(dx, dy)' to the scatter. Only positive terms reach the residual."""
    cdef double miss = dy - moments.slope * dx
    cdef double xx = moments.xx + weight * dx * dx
    if xx >= DBL_MIN:
        moments.rss += weight * miss * (miss * (moments.xx / xx))
        if 2 * moments.xx > xx:
            moments.slope += weight * dx * miss / xx
        else:  # the old slope carries the lesser weight, and may be huge
            moments.slope = (sum_xy(moments) + weight * dx * dy) / xx
    else:
        moments.rss += weight * miss * miss
    moments.xx = xx


cdef inline void merge(Moments* total, const Moments* other, bint circles) noexcept nogil:
    cdef Moments part = other[0]
    cdef double dx, dy, dz, share, between
    part.scale = total.scale
    if part.count == 0:
        return
    if total.count == 0:
        total[0] = part
        return
    if part.weight > total.weight:  # keep the origin that is nearer the joint centroid
        part, total[0] = total[0], part
    dx = (part.origin_x - total.origin_x) + (part.mean_x - total.mean_x)
    dy = (part.origin_y - total.origin_y) + (part.mean_y - total.mean_y)
    share = part.weight / (total.weight + part.weight)
    between = total.weight * share
    if circles:
        dz = (part.xx + sum_yy(&part)) / part.weight - (total.xx + sum_yy(total)) / total.weight
        dz += (1 - 2 * share) * (dx * dx + dy * dy)
        shift_z(total, -share * dx, -share * dy)
        shift_z(&part, (1 - share) * dx, (1 - share) * dy)
        total.xz += part.xz + between * dx * dz
        total.yz += part.yz + between * dy * dz
        total.zz += part.zz + between * dz * dz
    total.rss += part.rss
    add_point(total, part.xx, 1, part.slope)
    add_point(total, between, dx, dy)
    total.mean_x += share * dx
    total.mean_y += share * dy
    total.weight += part.weight
    total.count += part.count


cdef void merge_lines(void* moments, const void* other) noexcept nogil:
    merge(<Moments*>moments, <const Moments*>other, False)


cdef void merge_circles(void* moments, const void* other) noexcept nogil:
    merge(<Moments*>moments, <const Moments*>other, True)


cdef inline void add_block(const Block* block, bint circles, Moments* total) noexcept nogil:
    cdef Moments part
    cdef MomentRun run
    cdef bint is_first = total.count == 0
    if is_first:
        guess_frame(block, &run, 0)
    else:  # the block's middle and end are not yet in cache, so reuse the slope so far
        set_frame(&run, 0, value_at(block, X, 0), value_at(block, Y, 0), total.slope)
    sum_blocks(block, 1, circles, &run)
    finish_block(block, &run, 0, circles, total if is_first else &part)
    if not is_first:
        merge(total, &part, circles)


cdef void add_line_block(const Block* block, const void* _settings, void* moments) noexcept nogil:
    add_block(block, False, <Moments*>moments)


cdef void add_circle_block(const Block* block, const void* _settings, void* moments) noexcept nogil:
    add_block(block, True, <Moments*>moments)


cdef Pass LINE_PASS = Pass(
    add_line_block, merge_lines, sizeof(Moments), 0.3, Reading.SELECTED_OR_PAIRS
)
cdef Pass CIRCLE_PASS = Pass(
    add_circle_block, merge_circles, sizeof(Moments), 0.5, Reading.SELECTED_OR_PAIRS
)


cdef inline bint is_safe(double squares, double weight, double origin) noexcept nogil:
    if squares == 0:  # truly constant, unless the differences were too small to square
        return SMALLEST_SAFE < fabs(origin) < LARGEST_SAFE
    return SMALLEST_SAFE * weight < squares < LARGEST_SAFE * weight


cdef inline bint is_ordinary(const Moments* moments, Purpose purpose) noexcept nogil:
    cdef double weight = moments.weight
    if not SMALLEST_SAFE < weight < LARGEST_SAFE:
        return False
    if purpose == Purpose.REGRESSION:
        return (
            is_safe(moments.xx, weight, moments.origin_x)
            and is_safe(sum_yy(moments), weight, moments.origin_y)
        )
    return is_safe(moments.xx + sum_yy(moments), weight, 0)


cdef bint in_range(const Moments* moments, Purpose purpose) noexcept nogil:
    return is_ordinary(moments, purpose)


cdef int exponent_of(double size) noexcept nogil:
    cdef int exponent = 0
    frexp(size, &exponent)
    return bounded_exponent(exponent)


cdef int common_exponent(const Extent* extent) noexcept nogil:
    """Scale by the coordinates, unless a huge constant one would hide the other's whole range."""
    cdef int size = exponent_of(max(largest(extent, X), largest(extent, Y)))
    cdef double width = max(extent.high[X] - extent.low[X], extent.high[Y] - extent.low[Y])
    if width > 0 and ldexp(width, -size) < HIDDEN:
        return max(exponent_of(width), size - <int>LARGEST_EXPONENT)
    return size


cdef inline bint is_plain_block(const Points* points) noexcept nogil:
    return (
        0 < points.count <= BLOCK
        and takes_every_point(points)
        and is_plain(&points.values[X])
        and is_plain(&points.values[Y])
    )


cdef int measure(const Points* points, Purpose purpose, Moments* moments) except -1 nogil:
    """Accumulate the moments; NaN, inf and extreme magnitudes show in the sums."""
    cdef const Pass* loop = &CIRCLE_PASS if purpose == Purpose.CIRCLE else &LINE_PASS
    cdef Extent extent
    cdef Scale scale
    cdef Block block
    if is_plain_block(points):  # `sweep` would add half as much again to a short fit's time
        block.values[X] = <const double*>points.values[X].data
        block.values[Y] = <const double*>points.values[Y].data
        block.dimension, block.extras = PLANE, UNWEIGHTED
        block.count, block.pairs = <int>points.count, NULL
        moments.count, moments.scale = 0, Scale(0, 0, 0)
        add_block(&block, purpose == Purpose.CIRCLE, moments)
    elif sweep(points, NULL, loop, NULL, moments):
        return Status.BAD_VALUE
    if moments.count == 0 or is_ordinary(moments, purpose):
        return Status.OK
    if find_extent(points, &extent):
        return Status.BAD_VALUE
    scale.x = exponent_of(largest(&extent, X))
    scale.y = exponent_of(largest(&extent, Y))
    scale.weight = exponent_of(largest(&extent, PLANE))
    if purpose != Purpose.REGRESSION:
        scale.x = scale.y = common_exponent(&extent)
    sweep(points, &scale, loop, NULL, moments)
    moments.scale = scale
    return Status.OK


cdef void sum_run(const Block* blocks, int count, bint circles, MomentRun* run) noexcept nogil:
    """Sum up to RUN blocks once, each in a frame that is guessed from three of its points."""
    cdef int i
    for i in range(count):
        if blocks[i].count:
            guess_frame(&blocks[i], run, i)
        else:
            set_frame(run, i, 0, 0, 0)
    sum_blocks(blocks, count, circles, run)


cdef int measure_run(
    const Block* blocks, int count, Purpose purpose, Moments* moments
) except -1 nogil:
    """Do as `measure` does for up to RUN blocks, a stage at a time."""
    cdef bint circles = purpose == Purpose.CIRCLE
    cdef MomentRun run
    cdef Points points
    cdef int i
    sum_run(blocks, count, circles, &run)
    for i in range(count):
        if blocks[i].count:
            finish_block(&blocks[i], &run, i, circles, &moments[i])
            moments[i].scale = Scale(0, 0, 0)
        if not (blocks[i].count and is_ordinary(&moments[i], purpose)):
            view_block(&blocks[i], &points)
            if measure(&points, purpose, &moments[i]):
                return Status.BAD_VALUE
    return Status.OK


cdef void move_to(Moments* moments, double x, double y) noexcept nogil:
    """Take the line sums about (x, y), in scaled units, in place of the centroid."""
    add_point(
        moments,
        moments.weight,
        (moments.origin_x - x) + moments.mean_x,
        (moments.origin_y - y) + moments.mean_y,
    )
    moments.origin_x = x
    moments.origin_y = y
    moments.mean_x = moments.mean_y = 0


cdef void rescale(Moments* moments, Scale scale) noexcept nogil:
    """Change to another scale. The circle sums hold only if x and y change alike."""
    cdef int x = moments.scale.x - scale.x
    cdef int y = moments.scale.y - scale.y
    cdef int weight = moments.scale.weight - scale.weight
    if ldexp(moments.xx, weight + 2 * x) < DBL_MIN:  # x's spread is lost, but y's must stay
        moments.rss = sum_yy(moments)
        moments.xx = moments.slope = 0
    moments.weight = ldexp(moments.weight, weight)
    moments.origin_x = ldexp(moments.origin_x, x)
    moments.origin_y = ldexp(moments.origin_y, y)
    moments.mean_x = ldexp(moments.mean_x, x)
    moments.mean_y = ldexp(moments.mean_y, y)
    moments.xx = ldexp(moments.xx, weight + 2 * x)
    moments.slope = ldexp(moments.slope, y - x)
    moments.rss = ldexp(moments.rss, weight + 2 * y)
    moments.xz = ldexp(moments.xz, weight + 3 * x)
    moments.yz = ldexp(moments.yz, weight + 3 * x)
    moments.zz = ldexp(moments.zz, weight + 4 * x)
    moments.scale = scale


cdef inline int reach_of(double origin, double squares, double weight, int scale) noexcept nogil:
    """Return the exponent of a coordinate's size in the user's units."""
    cdef double size = fabs(origin) + sqrt(squares / weight)
    return bounded_exponent(scale + exponent_of(size)) if size else -<int>LARGEST_EXPONENT


cdef Scale natural_scale(const Moments* moments) noexcept nogil:
    cdef double weight = moments.weight
    return Scale(
        reach_of(moments.origin_x, moments.xx, weight, moments.scale.x),
        reach_of(moments.origin_y, sum_yy(moments), weight, moments.scale.y),
        moments.scale.weight + exponent_of(weight),
    )


cdef void merge_scaled(Moments* total, const Moments* other, Purpose purpose) noexcept nogil:
    """Merge moments that were measured apart, and so may have different scales."""
    cdef bint circles = purpose == Purpose.CIRCLE
    cdef Moments first = total[0]
    cdef Moments second = other[0]
    cdef Scale scale, rival
    if first.count == 0:
        total[0] = second
        return
    if memcmp(&first.scale, &second.scale, sizeof(Scale)) == 0:
        merge(total, &second, circles)
        if in_range(total, purpose):
            return
    scale = natural_scale(&first)
    rival = natural_scale(&second)
    scale = Scale(max(scale.x, rival.x), max(scale.y, rival.y), max(scale.weight, rival.weight))
    if purpose != Purpose.REGRESSION:
        scale.x = scale.y = max(scale.x, scale.y)
    rescale(&first, scale)
    rescale(&second, scale)
    if min(first.weight, second.weight) >= DBL_MIN:
        merge(&first, &second, circles)
        total[0] = first
    else:  # one weighs nothing beside the other
        total[0] = first if first.weight > second.weight else second
        total.count = first.count + second.count


cdef void principal_axes_run(const Moments* moments, int count, Axes* axes) noexcept nogil:
    """Do as `principal_axes` does for up to RUN sets of moments."""
    cdef AxesRun run
    cdef int i
    if count == 1:
        principal_axes(moments, axes)
        return
    for i in range(count):
        run.xx[i], run.slope[i], run.rss[i] = moments[i].xx, moments[i].slope, moments[i].rss
    kernels.axes(&run, count)
    for i in range(count):
        axes[i] = Axes(
            run.along_x[i], run.along_y[i], run.run[i], run.rise[i],
            run.major[i], run.minor[i], run.gap[i],
        )
