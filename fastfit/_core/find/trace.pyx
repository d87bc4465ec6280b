"""Grow a model that was found in one neighbourhood along the whole of its shape."""

from libc.math cimport INFINITY, M_PI, fabs, sqrt

from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.data.points cimport LONG_CALL, pair_block, view_block
from fastfit._core.find.old.consensus cimport refit_band
from fastfit._core.find.old.mixture cimport settle
from fastfit._core.find.old.pool cimport Pool, Scene, fill_pool
from fastfit._core.find.runs cimport (
    Run,
    Spacing,
    extend_by_evidence,
    extend_to_gap,
    measure_spacing,
    occupied_length,
    run_between,
    sort_places,
)
from fastfit._core.find.tree cimport Disc, gather
from fastfit._core.shapes.descriptor cimport BandLimits
from fastfit._kernels.point_table cimport BLOCK, PADDED, Block

# The strip in which clutter is measured and the noise is settled, in thresholds.
cdef double STRIP_WIDTH = 5
# How far from its anchor a trace looks, in its own lengths. An arc looks across its whole circle.
cdef double LINE_SIGHT = 2.5
cdef double ARC_SIGHT = 8
# Chance gaps cannot be told from the ends of an arc that is this nearly closed.
cdef double NEARLY_CLOSED = 0.85
# A gap under this share of the threshold is no gap.
cdef double GAP_SLACK = 0.4
cdef double COVERED_SHARE = 0.7
cdef int MOST_GROWTHS = 14
# Growth is over when the count and the threshold change by less than these shares.
cdef double STEADY_COUNT = 0.02
cdef double STEADY_THRESHOLD = 0.1
# A trace whose band has widened to this share of its length is a clump.
cdef double CLUMP = 0.25
# With no clutter to hold it in, a threshold runs this much wider than the band that a search takes.
cdef double WIDEST_SLACK = 1.3
# One that is not this many times as crowded as its strip will never stand out.
cdef double LEAST_CONTRAST = 1.45


cdef inline BandLimits limits_of(const Trace* trace) noexcept nogil:
    return trace.problem.shape.band_limits(&trace.band.model, &trace.problem.scene.resolution, 1)


cdef void lay_strip(Survey* survey, const Trace* trace, double width) noexcept nogil:
    """Fill the strip with the points near the trace, and their places along it."""
    cdef const Problem* problem = trace.problem
    cdef Strip* strip = &survey.strip
    cdef double sight = ARC_SIGHT if problem.shape.is_closed else LINE_SIGHT
    cdef double radius = sight * (trace.high - trace.low) + survey.max_gap + width
    cdef int start = 0
    cdef Block block
    gather(
        &survey.tree, &problem.shape, &trace.band.model, width,
        Disc(trace.anchor_x, trace.anchor_y, radius), strip,
    )
    while start < strip.count:
        block = pair_block(strip.x + start, strip.y + start, min(strip.count - start, <int>BLOCK))
        problem.shape.places(
            &block, &trace.band.model, trace.anchor_x, trace.anchor_y, strip.place + start
        )
        start += BLOCK


cdef int choose(Survey* survey, const Trace* trace, double width, Points* chosen) noexcept nogil:
    """Flag the strip's free points within `width` of the stretch; view them, and count them."""
    cdef Strip* strip = &survey.strip
    cdef Block whole = pair_block(strip.x, strip.y, strip.count)
    cdef int count = 0
    cdef int i
    for i in range(strip.count):
        strip.chosen[i] = (
            survey.tree.free[strip.member[i]]
            & (fabs(strip.residual[i]) <= width)
            & (trace.low <= strip.place[i])
            & (strip.place[i] <= trace.high)
        )
        count += strip.chosen[i]
    view_block(&whole, chosen)
    chosen.keep = strip.chosen
    return count


cdef int choose_band(
    Survey* survey, const Trace* trace, double width, Points* chosen
) noexcept nogil:
    lay_strip(survey, trace, width)
    return choose(survey, trace, width, chosen)


cdef double clutter_rate(const Survey* survey, const Trace* trace, bint at_worst) noexcept nogil:
    """Return the points to expect by chance in a unit length of band.

    It is judged by the emptier side, or `at_worst` by the fuller.
    """
    cdef const Strip* strip = &survey.strip
    cdef double threshold = trace.band.threshold
    cdef int above = 0
    cdef int below = 0
    cdef double count
    cdef bint beside
    cdef int i
    for i in range(strip.count):
        beside = (trace.low <= strip.place[i]) & (strip.place[i] <= trace.high)
        beside &= survey.tree.free[strip.member[i]]
        above += beside & (strip.residual[i] > threshold)
        below += beside & (strip.residual[i] < -threshold)
    count = min(above + below, 2 * min(above, below) + 2)
    if at_worst:
        count = max(count, 2 * (max(above, below) - sqrt(max(above, below))))
    return count / ((STRIP_WIDTH - 1) * (trace.high - trace.low))


cdef bint follow(Survey* survey, Trace* trace) noexcept nogil:
    """Move the trace's ends to where its points stop; return whether any stretch is left.

    Claimed points count too, so that a shape goes on through those that cross it.
    """
    cdef Strip* strip = &survey.strip
    cdef double threshold = trace.band.threshold
    cdef bint closed = trace.problem.shape.is_closed
    cdef double half_turn = M_PI * trace.band.model.level
    cdef double* places = strip.sorted
    cdef int count = 0
    cdef Spacing spacing
    cdef Run run
    cdef int middle, i
    cdef double slack, clutter
    trace.grain = 0.5 * limits_of(trace).step
    slack = max(GAP_SLACK * threshold, 2 * trace.grain)
    lay_strip(survey, trace, STRIP_WIDTH * threshold)
    for i in range(strip.count):
        places[count] = strip.place[i]
        count += fabs(strip.residual[i]) <= threshold
    count = sort_places(places, count, strip.spare)
    run = run_between(places, count, trace.low - threshold, trace.high + threshold)
    if run.last <= run.first:
        return False
    middle = (run.first + run.last) // 2
    if survey.max_gap and not closed:
        run = extend_to_gap(places, count, middle, survey.max_gap)
    else:
        spacing = measure_spacing(places, run, slack)
        clutter = clutter_rate(survey, trace, False)
        run = extend_by_evidence(places, count, middle, spacing, clutter, closed)
    if closed and places[run.last] - places[run.first] > NEARLY_CLOSED * 2 * half_turn:
        run = Run(0, count - 1)
    trace.low, trace.high = places[run.first], places[run.last]
    if not 0 < trace.high - trace.low < INFINITY:
        return False
    spacing = measure_spacing(places, run, slack)
    trace.length = occupied_length(places, run, spacing, &trace.longest)
    if closed:  # the gap behind the anchor
        if 2 * half_turn - (trace.high - trace.low) <= spacing.widest:
            trace.length += 2 * half_turn - (trace.high - trace.low)
        else:
            trace.length += spacing.typical
    elif survey.max_gap:
        trace.longest = trace.high - trace.low
    return True


cdef void take_stock(const Strip* strip, Trace* trace) noexcept nogil:
    """Measure the chosen points' scatter."""
    cdef double squares = 0
    cdef double size
    cdef int i
    for i in range(strip.count):
        size = strip.residual[i] / trace.band.threshold
        squares += strip.chosen[i] * size * size
    trace.rms = trace.band.threshold * sqrt(
        squares / (trace.band.count - trace.problem.shape.sample_size)
    )


cdef void recentre(const Strip* strip, Trace* trace) noexcept nogil:
    """Anchor the trace at the chosen point nearest the middle of its stretch."""
    cdef double middle = 0.5 * (trace.low + trace.high)
    cdef double nearest = INFINITY
    cdef double shift = 0
    cdef int i
    for i in range(strip.count):
        if fabs(strip.place[i] - middle) < nearest and strip.chosen[i]:
            nearest, shift = fabs(strip.place[i] - middle), strip.place[i]
            trace.anchor_x, trace.anchor_y = strip.x[i], strip.y[i]
    trace.low -= shift
    trace.high -= shift


cdef int refit(Survey* survey, Trace* trace) except -1 nogil:
    cdef const Problem* problem = trace.problem
    cdef Candidate* band = &trace.band
    cdef double residuals[PADDED]
    cdef Points near
    cdef Pool pool
    cdef int count = choose(survey, trace, STRIP_WIDTH * band.threshold, &near)
    fill_pool(&near, &survey.random, &pool)
    if problem.options.threshold:
        problem.shape.residuals(&pool.block, &band.model, residuals)
        refit_band(problem, &pool.block, residuals, band.threshold, &band.model)
    else:
        band.count *= pool.block.count / <double>count
        band.expected = 1 / STRIP_WIDTH
        settle(problem, &pool.block, STRIP_WIDTH * band.threshold, band)
    return 0


cdef bint is_hopeless(Survey* survey, const Trace* trace) noexcept nogil:
    """Whether the band is too stout for a shape, or hardly fuller than its strip."""
    cdef const Problem* problem = trace.problem
    cdef const Candidate* band = &trace.band
    cdef double clutter = clutter_rate(survey, trace, True) * (trace.high - trace.low)
    return (
        band.threshold > WIDEST_SLACK * limits_of(trace).widest
        or band.threshold > CLUMP * (trace.high - trace.low)
        or band.count - problem.shape.sample_size < LEAST_CONTRAST * clutter
    )


cdef inline float thinness(const Trace* trace) noexcept nogil:
    cdef const Scene* scene = &trace.problem.scene
    return min(scene.reach / max(trace.band.threshold, scene.resolution.step), 1e30)


cdef void note_cover(Survey* survey, const Trace* trace) noexcept nogil:
    """Note the trace's band on the chosen points."""
    cdef const Strip* strip = &survey.strip
    cdef float thin = thinness(trace)
    cdef int i
    for i in range(strip.count):
        if strip.chosen[i]:
            survey.cover[strip.member[i]] = max(survey.cover[strip.member[i]], thin)


cdef bint is_covered(const Survey* survey, const Trace* trace, double width) noexcept nogil:
    """Whether most chosen points lie in noted bands at most `width` times as wide as this one."""
    cdef const Strip* strip = &survey.strip
    cdef float least = thinness(trace) / width
    cdef int count = 0
    cdef int covered = 0
    cdef int i
    for i in range(strip.count):
        count += strip.chosen[i]
        covered += strip.chosen[i] & (survey.cover[strip.member[i]] >= least)
    return covered >= COVERED_SHARE * count


cdef int grow(Survey* survey, Trace* trace, double known_width) except -1 nogil:
    """Follow and refit by turns; return whether a shape is left, with its inliers chosen.

    Unless `known_width` is zero, give up on a trace that turns out to be covered already.
    """
    cdef Candidate* band = &trace.band
    cdef double count = 0
    cdef double threshold = 0
    cdef Points inliers
    cdef int turn
    for turn in range(MOST_GROWTHS):
        if not follow(survey, trace):
            return False
        band.count = choose(survey, trace, band.threshold, &inliers)
        if band.count < trace.problem.shape.sample_size + 2:
            return False
        if is_hopeless(survey, trace) or known_width and is_covered(survey, trace, known_width):
            return False
        if turn == MOST_GROWTHS - 1 or (
            band.count <= (1 + STEADY_COUNT) * count
            and fabs(band.threshold - threshold) <= STEADY_THRESHOLD * threshold
        ):
            break
        count, threshold = band.count, band.threshold
        recentre(&survey.strip, trace)
        refit(survey, trace)
        if survey.strip.count > LONG_CALL:
            check_interrupt()
    take_stock(&survey.strip, trace)
    return True
