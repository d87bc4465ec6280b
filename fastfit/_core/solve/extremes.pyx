"""What the fits of form share: passes that find the points which decide them.

Each fit solves its problem exactly for a few contacts, and then looks among all the points for
any that break the answer. Those become contacts too. More points can only make the optimum
worse, so an answer that no point breaks is the global optimum of them all.
"""

from libc.math cimport INFINITY, NAN, ldexp

from fastfit._core.base.types cimport MOST_DETAILS, Scale, Status
from fastfit._core.data.points cimport (
    Extent,
    Pass,
    Reading,
    find_extent,
    largest,
    read_block,
    sweep,
    view_block,
)
from fastfit._core.solve.moments cimport exponent_of
from fastfit._kernels.dispatch cimport kernel_table
from fastfit._kernels.extreme_table cimport ExtremeKernels
from fastfit._kernels.point_table cimport BLOCK, X, Y

cdef ExtremeKernels kernels = (<const ExtremeKernels*>kernel_table("points", "extreme_table"))[0]

# The frame's unit is at least this share of the largest coordinate, so that none overflows in it.
cdef double LEAST_SHARE = 1e-300


cdef void merge_extremes(void* state, const void* other) noexcept nogil:
    cdef Extremes* found = <Extremes*>state
    cdef const Extremes* part = <const Extremes*>other
    if not found.is_set:
        found[0] = part[0]
    elif part.is_set:
        if part.low < found.low:
            found.low, found.nearest = part.low, part.nearest
        if part.high > found.high:
            found.high, found.farthest = part.high, part.farthest


cdef void add_extremes(const Block* block, const void* probe, void* state) noexcept nogil:
    cdef Extremes part
    kernels.extremes(block, <const Probe*>probe, &part)
    merge_extremes(state, &part)


cdef void add_squares(const Block* block, const void* probe, void* total) noexcept nogil:
    (<double*>total)[0] += kernels.squares(block, <const Probe*>probe)


cdef Pass EXTREME_PASS = Pass(add_extremes, merge_extremes, sizeof(Extremes), 0.3, Reading.SELECTED)
cdef Pass SQUARES_PASS = Pass(add_squares, NULL, sizeof(double), 1, Reading.SELECTED)


cdef int start_survey(const Points* points, int needed, Survey* survey, Fit* fit) except -1 nogil:
    """Check and count the points, and choose their frame."""
    cdef Extent extent
    cdef Spot half
    cdef int exponent
    survey.points = points
    if points.count <= BLOCK:
        read_block(points, 0, NULL, &survey.buffer, &survey.block)
        view_block(&survey.block, &survey.converted)
        survey.points = &survey.converted
    if find_extent(survey.points, &extent):
        return Status.BAD_VALUE
    fit.n = <Py_ssize_t>extent.count
    if fit.n < needed:
        return Status.TOO_FEW if fit.n else Status.NO_POINTS
    half.x = 0.5 * extent.high[X] - 0.5 * extent.low[X]
    half.y = 0.5 * extent.high[Y] - 0.5 * extent.low[Y]
    exponent = exponent_of(
        max(half.x, half.y, LEAST_SHARE * max(largest(&extent, X), largest(&extent, Y), 1e-8))
    )
    fit.scale = Scale(exponent, exponent, 0)
    survey.unit = ldexp(1, exponent)
    survey.is_wide = half.x >= half.y
    survey.probe.per = 1 / survey.unit
    survey.probe.origin.x = (extent.low[X] + half.x) * survey.probe.per
    survey.probe.origin.y = (extent.low[Y] + half.y) * survey.probe.per
    survey.probe.level = 0
    return Status.OK


cdef int apply_gauge(Survey* survey, Gauge gauge) except -1 nogil:
    """Find the nearest and the farthest of all the points."""
    survey.probe.gauge = gauge
    if survey.points == &survey.converted:
        kernels.extremes(&survey.block, &survey.probe, &survey.found)
        return 0
    return sweep(survey.points, NULL, &EXTREME_PASS, &survey.probe, &survey.found)


cdef bint add_contact(Contacts* contacts, Spot point) noexcept nogil:
    """Return whether the point is new, and there was room for it."""
    cdef int i
    for i in range(contacts.count):
        if contacts.at[i].x == point.x and contacts.at[i].y == point.y:
            return False
    if contacts.count == MOST_CONTACTS:
        return False
    contacts.at[contacts.count] = point
    contacts.count += 1
    return True


cdef int seed_contacts(Survey* survey, Contacts* contacts) except -1 nogil:
    """Take the two ends of the points, and the farthest on each side of them: farther first."""
    cdef Range sides
    cdef double middle
    cdef bint is_low_first
    contacts.count = 0
    apply_gauge(survey, Gauge(survey.is_wide, not survey.is_wide, 0))
    add_contact(contacts, survey.found.nearest)
    if not add_contact(contacts, survey.found.farthest):
        return Status.IDENTICAL
    apply_gauge(survey, along(minus(contacts.at[1], contacts.at[0])))
    sides, middle = found_range(survey), height(survey.probe.gauge, contacts.at[0])
    is_low_first = middle - sides.low > sides.high - middle
    add_contact(contacts, survey.found.nearest if is_low_first else survey.found.farthest)
    add_contact(contacts, survey.found.farthest if is_low_first else survey.found.nearest)
    return Status.OK


cdef Range range_of(Gauge gauge, const Spot* points, int count) noexcept nogil:
    cdef Range heights = Range(INFINITY, -INFINITY)
    cdef double value
    cdef int i
    for i in range(count):
        value = height(gauge, points[i])
        heights = Range(min(heights.low, value), max(heights.high, value))
    return heights


cdef bint add_outsiders(const Survey* survey, Contacts* contacts) noexcept nogil:
    """Add the extremes that lie outside the contacts' zone; return whether there were any."""
    cdef Range zone = range_of(survey.probe.gauge, contacts.at, contacts.count)
    cdef Range found = found_range(survey)
    cdef bint is_below = found.low < zone.low - HEIGHT_ROUNDING
    cdef bint is_above = found.high > zone.high + HEIGHT_ROUNDING
    if is_below:
        add_contact(contacts, survey.found.nearest)
    if is_above:
        add_contact(contacts, survey.found.farthest)
    return is_below or is_above


cdef int finish_survey(Survey* survey, double share, Fit* fit) except -1 nogil:
    """Place the shape `share` of the way through the latest zone, and fill in the statistics.

    A few points decide the fit, so the theory of least squares gives it no standard errors.
    """
    cdef Range zone = found_range(survey)
    cdef double width = zone.high - zone.low
    cdef int i
    survey.probe.level = zone.low + share * width
    if survey.points == &survey.converted:
        fit.squares = kernels.squares(&survey.block, &survey.probe)
    else:
        sweep(survey.points, NULL, &SQUARES_PASS, &survey.probe, &fit.squares)
    fit.weight = fit.n
    fit.variance = width * width
    for i in range(MOST_DETAILS):
        fit.details[i] = NAN
    return 0
