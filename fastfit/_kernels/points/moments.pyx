# The centred moments of blocks: each is summed about a nearby origin and slope, and then a vector
# of blocks is centred at once, a block in each lane.
from libc.float cimport DBL_EPSILON, DBL_MAX, DBL_MIN

from fastfit._kernels.axes cimport find_axes
from fastfit._kernels.point_table cimport (
    RUN,
    WEIGHTED,
    Axes,
    AxesRun,
    Block,
    Kind,
    MomentRun,
)

# A block is summed again if centring shrinks a sum by more than this: under two digits are lost.
cdef double MOST_CANCELLATION = 64
# The same for circles, whose fourth powers square the loss.
cdef double MOST_CIRCLE_CANCELLATION = 8


cdef struct WideFrame:
    vec x, y, minus_shear


cdef struct WideSums:
    vec w, u, e, uu, ue, ee, uz, vz, zz


cdef inline WideSums no_sums() noexcept nogil:
    cdef vec zero = splat(0)
    return WideSums(zero, zero, zero, zero, zero, zero, zero, zero, zero)


cdef inline void add_line_terms(
    const void* constants, void* state, vec x, vec y, vec w
) noexcept nogil:
    cdef const WideFrame* frame = <const WideFrame*>constants
    cdef WideSums* sums = <WideSums*>state
    cdef vec u = x - frame.x
    cdef vec e = fmadd(frame.minus_shear, u, y - frame.y)
    sums.w = sums.w + w
    sums.u = sums.u + w * u
    sums.e = sums.e + w * e
    sums.uu = fmadd(w * u, u, sums.uu)
    sums.ue = fmadd(w * u, e, sums.ue)
    sums.ee = fmadd(w * e, e, sums.ee)


cdef inline void add_circle_terms(
    const void* constants, void* state, vec x, vec y, vec w
) noexcept nogil:
    cdef const WideFrame* frame = <const WideFrame*>constants
    cdef WideSums* sums = <WideSums*>state
    cdef vec u = x - frame.x
    cdef vec v = y - frame.y
    cdef vec z = fmadd(u, u, v * v)
    add_line_terms(constants, state, x, y, w)
    sums.uz = fmadd(w * z, u, sums.uz)
    sums.vz = fmadd(w * z, v, sums.vz)
    sums.zz = fmadd(w * z, z, sums.zz)


cdef inline void sum_block(
    const Block* block, const WideFrame* frame, bint circles, bint weighted, WideSums* out
) noexcept nogil:
    cdef PointStep step = add_circle_terms if circles else add_line_terms
    cdef WideSums even = no_sums()
    cdef WideSums odd = no_sums()
    cdef WideSums* second = &even if circles or weighted else &odd  # registers allowing
    if weighted:
        walk_layout(block, Layout.WEIGHTED_COLUMNS, step, frame, &even, second)
    elif block.pairs == NULL:
        walk_layout(block, Layout.COLUMNS, step, frame, &even, second)
    elif block.pair_kind == Kind.FLOAT32:
        walk_layout(block, Layout.FLOAT_PAIRS, step, frame, &even, second)
    else:
        walk_layout(block, Layout.PAIRS, step, frame, &even, second)
    if second == &odd:
        even.u, even.e = even.u + odd.u, even.e + odd.e
        even.uu, even.ue, even.ee = even.uu + odd.uu, even.ue + odd.ue, even.ee + odd.ee
    out.u, out.e, out.uu, out.ue, out.ee = even.u, even.e, even.uu, even.ue, even.ee
    if weighted:
        out.w = even.w
    if circles:
        out.uz, out.vz, out.zz = even.uz, even.vz, even.zz


cdef inline vec lane_totals(const vec* first, int left) noexcept nogil:
    """Give one sum's total a lane for each block. Spare lanes repeat the last of those `left`."""
    cdef vec each[LANES]
    cdef int lane
    if left == 1:
        return splat(total(first[0]))
    for lane in range(LANES):
        each[lane] = (<const vec*>(<const WideSums*>first + min(lane, left - 1)))[0]
    return totals(each)


cdef inline void total_sums(
    const WideSums* first, int left, bint circles, bint weighted, WideSums* out
) noexcept nogil:
    out.u = lane_totals(&first.u, left)
    out.e = lane_totals(&first.e, left)
    out.uu = lane_totals(&first.uu, left)
    out.ue = lane_totals(&first.ue, left)
    out.ee = lane_totals(&first.ee, left)
    if weighted:
        out.w = lane_totals(&first.w, left)
    if circles:
        out.uz = lane_totals(&first.uz, left)
        out.vz = lane_totals(&first.vz, left)
        out.zz = lane_totals(&first.zz, left)


cdef inline vec load_lanes(const double* values, int count) noexcept nogil:
    """Broadcast a lone fit's value: a vector load just after scalar stores would stall."""
    return splat(values[0]) if count == 1 else load(values)


cdef inline vec not_negative(vec value) noexcept nogil:
    """Unlike vmax, this keeps a NaN, which is how a bad point is noticed."""
    return value - where(at_most(value, splat(0)), value)


cdef inline void centre_sums(
    const WideSums* sums, bint circles, double most_cancellation, MomentRun* run, int i, int count
) noexcept nogil:
    cdef vec shear = load_lanes(run.shear + i, count)
    cdef vec inverse_weight = splat(1) / sums.w
    cdef vec mean_x = sums.u * inverse_weight
    cdef vec mean_e = sums.e * inverse_weight
    cdef vec mean_y = mean_e + shear * mean_x
    cdef vec ue = sums.ue - sums.u * mean_e
    cdef vec xx = sums.uu - sums.u * mean_x
    cdef vec correction = where(at_most(splat(DBL_MIN), xx), ue / xx)
    cdef vec rss = not_negative((sums.ee - sums.e * mean_e) - correction * ue)
    cdef vec slope = shear + correction
    cdef vec yy, height, rounding, allowed, off_centre, z
    cdef vmask settled
    xx = not_negative(xx)
    # A slope within the guess's rounding is really zero.
    slope = slope - where(at_most(vabs(slope), splat(4 * DBL_EPSILON) * vabs(shear)), slope)
    yy = rss + slope * (slope * xx)
    # Within this, the frame is already as close to the line as doubles allow.
    height = vabs(load_lanes(run.origin_y + i, count))
    height = height + vabs(slope * load_lanes(run.origin_x + i, count))
    rounding = splat(4 * DBL_EPSILON * DBL_EPSILON) * (yy + sums.w * height * height)
    allowed = vmax(rounding, splat(most_cancellation) * rss)
    settled = both(at_most(sums.ee, splat(DBL_MAX)), at_most(sums.ee, allowed))
    settled = both(settled, at_most(sums.uu, splat(most_cancellation) * xx))
    if circles:
        off_centre = sums.w * (mean_x * mean_x + mean_y * mean_y)
        settled = both(settled, at_most(off_centre, splat(MOST_CIRCLE_CANCELLATION) * (xx + yy)))
        z = xx + yy + off_centre
        store(run.xz + i, sums.uz - mean_x * z)
        store(run.yz + i, sums.vz - mean_y * z)
        store(run.zz + i, sums.zz - z * (z * inverse_weight))
    store(run.weight + i, sums.w)
    store(run.mean_x + i, mean_x)
    store(run.mean_y + i, mean_y)
    store(run.xx + i, xx)
    store(run.slope + i, slope)
    store(run.rss + i, rss)
    store(run.is_settled + i, where(settled, splat(1)))


cdef inline void measure_blocks(
    const Block* blocks, int count, bint circles, bint weighted, MomentRun* run
) noexcept nogil:
    cdef int vectors = (count + LANES - 1) // LANES
    cdef WideSums sums[RUN]
    cdef WideSums lanes = no_sums()
    cdef WideFrame frame
    cdef int i
    for i in range(count):
        run.weight[i] = blocks[i].count
    for i in range(count, vectors * LANES if count > 1 else 0):
        run.origin_x[i] = run.origin_y[i] = run.shear[i] = run.weight[i] = 1
    for i in range(count):
        frame = WideFrame(splat(run.origin_x[i]), splat(run.origin_y[i]), splat(-run.shear[i]))
        if blocks[i].count:
            sum_block(&blocks[i], &frame, circles, weighted, &sums[i])
        else:
            sums[i] = no_sums()
    for i in range(vectors):
        lanes.w = load_lanes(run.weight + i * LANES, count)
        total_sums(&sums[i * LANES], count - i * LANES, circles, weighted, &lanes)
        centre_sums(&lanes, circles, MOST_CANCELLATION, run, i * LANES, count)


cdef void line_moments(const Block* blocks, int count, MomentRun* run) noexcept nogil:
    if blocks.extras == WEIGHTED:
        measure_blocks(blocks, count, False, True, run)
    elif count == 1:  # apart, so that a lone block's sums stay in registers
        measure_blocks(blocks, 1, False, False, run)
    else:
        measure_blocks(blocks, count, False, False, run)


cdef void circle_moments(const Block* blocks, int count, MomentRun* run) noexcept nogil:
    if blocks.extras == WEIGHTED:
        measure_blocks(blocks, count, True, True, run)
    else:
        measure_blocks(blocks, count, True, False, run)


cdef void axes_of_run(AxesRun* run, int count) noexcept nogil:
    cdef Axes axes
    cdef Py_ssize_t i
    for i in range(count):
        find_axes(run.xx[i], run.slope[i], run.rss[i], &axes)
        run.along_x[i], run.along_y[i] = axes.along_x, axes.along_y
        run.run[i], run.rise[i] = axes.run, axes.rise
        run.major[i], run.minor[i], run.gap[i] = axes.major, axes.minor, axes.gap
