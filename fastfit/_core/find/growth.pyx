"""Local optimisation: grow a model from one neighbourhood along the whole of its shape."""

from libc.math cimport INFINITY, M_PI, fabs, frexp, log, sqrt
from libc.stdint cimport uint32_t

from fastfit._core.base.types cimport Fit, Points
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.data.points cimport LONG_CALL, kernels
from fastfit._core.find.contest cimport MOST_BLUR
from fastfit._core.find.runs cimport (
    Run,
    Spacing,
    extend_by_evidence,
    extend_to_gap,
    gap_quantile,
    measure_spacing,
    occupied_length,
    run_between,
    sort_places,
)
from fastfit._core.find.strips cimport DRAFTED, find_places, look_around, take_band, view_strip
from fastfit._core.find.survey cimport owner_of, perimeter_of, size_of
from fastfit._core.find.tree cimport Strip
from fastfit._core.find.verdict cimport MORE, MOSTLY, SLENDER, WHOLLY
from fastfit._core.robust.evidence cimport FLANK_REACH, SECTORS
from fastfit._kernels.point_table cimport Mixture, MixtureSums

# How far from its anchor a trace looks for more points, in multiples of its present length: for a
# line, and for an arc, which must see the far side of its circle.
cdef double[2] SIGHT = [2.5, 8]
# A threshold lies where a point is as likely noise as clutter, but at this many sigmas or more.
cdef double LEAST_CUT = 2.5
# A band is given up if even a point at its very middle has these odds of being clutter.
cdef double MOST_ODDS = 0.35
# Errors under this share of a shape's length come from arithmetic, and must not cut it in pieces.
cdef double FINEST_NOISE = 1e-8
# A ring whose sigma is over this share of its radius is only a clump. A filled disc has 0.35.
cdef double STOUTEST = 0.22
# The quantile of the gaps between points that is taken as their grain. On a grid it is the grid's
# step, and among random places it is next to nothing.
cdef double GRAIN_QUANTILE = 0.125
# Growth ends when a turn changes the number of points by under this share, and sigma by under three
# times this share.
cdef double STEADY = 0.05
# It also ends after this many turns that did not bring clearly more points.
cdef int SLOW_TURNS = 8

cdef enum:
    EM_STEPS = 4  # a turn


cdef bint is_thinner(const Kind* kind, double sigma, const Trace* owner) noexcept nogil:
    """Whether a shape with this sigma fits so much better that it may take an owner's points."""
    return owner.sigma > (1 if kind.rank > owner.kind.rank else 2) * sigma


cdef inline bint is_taken(const Survey* survey, const Trace* trace, int member) noexcept nogil:
    """Whether a point's owner is as full as the trace and fits as well, or is far thinner."""
    cdef const Trace* owner = owner_of(survey, member)
    if owner == NULL:
        return False
    if MORE * owner.count >= trace.count:
        return not is_thinner(trace.kind, trace.sigma, owner)
    return not owner.kind.shape.is_closed and (
        2 * MOST_BLUR * max(owner.sigma, owner.grain / 4) < trace.sigma
    )


cdef inline uint32_t octave_bit(const Survey* survey, const Trace* trace) noexcept nogil:
    cdef int octave = 0
    frexp(trace.sigma / survey.tree.radius[1], &octave)
    return <uint32_t>1 << (octave & 31)


cdef void note_misshapen(Survey* survey, const Trace* trace) noexcept nogil:
    cdef Py_ssize_t kind = trace.kind - survey.kinds
    cdef uint32_t bit = octave_bit(survey, trace)
    cdef int i
    for i in range(survey.band.count):
        survey.memory[survey.band.member[i]].misshapen[kind] |= bit


cdef bint is_misshapen(const Survey* survey, const Trace* trace) noexcept nogil:
    """Whether a trace like this one has been grown through the band's points, and failed."""
    cdef Py_ssize_t kind = trace.kind - survey.kinds
    cdef uint32_t bit = octave_bit(survey, trace)
    cdef int known = 0
    cdef int i
    for i in range(survey.band.count):
        known += (survey.memory[survey.band.member[i]].misshapen[kind] & bit) != 0
    return known > WHOLLY * survey.band.count


cdef inline double finest_sigma(const Survey* survey, const Trace* trace) noexcept nogil:
    cdef double length = trace.high - trace.low
    cdef double reach = max(fabs(trace.anchor_x), fabs(trace.anchor_y)) + length
    return max(FINEST_NOISE * length, 0.5 * survey.precision * reach)


cdef bint start_trace(
    Survey* survey, const Kind* kind, const Model* model, double sigma, Trace* trace
) noexcept nogil:
    """Start a trace over the stretch that `survey.band` occupies; return whether it has promise."""
    cdef Strip* band = &survey.band
    cdef int i
    trace.kind, trace.model, trace.count = kind, model[0], band.count
    trace.anchor_x, trace.anchor_y = band.x[band.count // 2], band.y[band.count // 2]
    find_places(trace, band)
    trace.low = trace.high = 0
    for i in range(band.count):
        trace.low, trace.high = min(trace.low, band.place[i]), max(trace.high, band.place[i])
    trace.sigma = max(sigma, finest_sigma(survey, trace))
    trace.threshold = survey.threshold or LEAST_CUT * trace.sigma
    return 0.5 * SLENDER * trace.sigma < trace.high - trace.low < INFINITY and not is_misshapen(
        survey, trace
    )


cdef double settle_noise(Survey* survey, Trace* trace, double width, bint contends) noexcept nogil:
    """Set sigma and the threshold by EM on Gaussian noise plus clutter that fills the strip.

    Return how much clutter to expect in a unit length of band, or -1 if that is all there is.
    """
    cdef const Strip* strip = &survey.strip
    cdef int fitted = trace.kind.shape.parameters
    cdef double* residuals = survey.spare
    cdef double low = trace.low - trace.threshold
    cdef double high = trace.high + trace.threshold
    cdef double finest = finest_sigma(survey, trace)
    cdef double sigma = trace.sigma
    cdef double odds = 0
    cdef double widening = 1
    cdef int count = 0
    cdef int beside = 0
    cdef double inliers, cut
    cdef Mixture mixture
    cdef MixtureSums sums
    cdef bint counts
    cdef int i, _
    for i in range(strip.count):
        counts = (low <= strip.place[i]) & (strip.place[i] <= high)
        counts &= contends or not is_taken(survey, trace, strip.member[i])
        residuals[count] = strip.residual[i]
        count += counts
        beside += counts & (fabs(strip.residual[i]) > trace.threshold)
    inliers = count - beside * width / (width - trace.threshold)
    for _ in range(EM_STEPS):
        if not inliers > fitted + 1:
            return -1
        odds = (count - inliers + 0.5) / inliers * sqrt(M_PI / 2) * (sigma / width)
        # Few points fix sigma loosely, so it is widened as with Student's t. That fades out in
        # clutter, where a wider band would take in ever more points.
        widening = 1 + LEAST_CUT / (inliers - fitted) * (inliers / count) ** 4
        mixture = Mixture(1 / (widening * sigma), odds, SLENDER)
        kernels.memberships(residuals, count, &mixture, survey.sorted, &sums)
        inliers = sums.inliers
        sigma = max(widening * sigma * sqrt(sums.squares / max(inliers - fitted, 1.0)), finest)
    if odds > MOST_ODDS:
        return -1
    trace.sigma = min(sigma, survey.threshold or INFINITY)
    if not survey.threshold:
        cut = sqrt(max(-2 * log(odds), LEAST_CUT**2))
        trace.threshold = min(widening * sigma * cut, width)
    return max(count - inliers, 0.0) * (trace.threshold / width) / (high - low)


cdef bint follow(Survey* survey, Trace* trace, double clutter, Run* run) noexcept nogil:
    """Move the trace's ends to where its points stop; return whether any stretch is left."""
    cdef const Strip* strip = &survey.strip
    cdef double threshold = trace.threshold
    cdef bint is_closed = trace.kind.shape.is_closed
    cdef double* places = survey.sorted
    cdef int count = 0
    cdef Spacing spacing
    cdef double abreast
    cdef int middle, stride, i
    for i in range(strip.count):
        places[count] = strip.place[i]
        count += (fabs(strip.residual[i]) <= threshold) & (fabs(strip.place[i]) < INFINITY)
    # A broad band has many points abreast, and a sample of them shows its gaps as well.
    abreast = count * (trace.sigma / (trace.high - trace.low))
    stride = <int>min(abreast / FLANK_REACH, count // DRAFTED)
    if stride > 1:
        count, clutter = count // stride, clutter / stride
        for i in range(count):
            places[i] = places[i * stride]
    count = sort_places(places, count, survey.spare)
    run[0] = run_between(places, count, trace.low - threshold, trace.high + threshold)
    if run.last <= run.first:
        return False
    middle = run.first
    while middle < run.last and places[middle] < 0:  # start at the anchor
        middle += 1
    if survey.max_gap and not is_closed:
        run[0] = extend_to_gap(places, count, middle, survey.max_gap)
    else:
        spacing = measure_spacing(places, run[0], trace.sigma)
        run[0] = extend_by_evidence(places, count, middle, spacing, clutter, is_closed)
    trace.low, trace.high = places[run.first], places[run.last]
    if stride > 1:
        trace.low, trace.high = trace.low - trace.sigma, trace.high + trace.sigma
    return 0 < trace.high - trace.low < INFINITY


cdef void measure_breaks(const Survey* survey, Trace* trace, Run run) noexcept nogil:
    """Set the trace's occupied length, its longest unbroken run and its grain."""
    cdef const double* places = survey.sorted
    cdef double stretch = trace.high - trace.low
    cdef Spacing spacing = measure_spacing(places, run, trace.sigma)
    cdef double behind = perimeter_of(trace) - stretch
    cdef Run longest
    if trace.kind.shape.is_closed:  # a rim may be seen much more thinly on one side
        spacing.widest = max(spacing.widest, stretch / SECTORS)
    elif survey.max_gap:
        spacing.widest = survey.max_gap
    trace.length = occupied_length(places, run, spacing, &longest)
    trace.length += max(behind, 0.0) if behind < spacing.widest else spacing.typical
    trace.run_low, trace.run_high = places[longest.first], places[longest.last]
    trace.grain = gap_quantile(places, run, GRAIN_QUANTILE)


cdef void recentre(const Strip* band, Trace* trace) noexcept nogil:
    """Anchor the trace at its point nearest the middle of its stretch."""
    cdef double middle = 0.5 * (trace.low + trace.high)
    cdef int best = 0
    cdef int i
    for i in range(band.count):
        if fabs(band.place[i] - middle) < fabs(band.place[best] - middle):
            best = i
    trace.anchor_x, trace.anchor_y = band.x[best], band.y[best]
    trace.low -= band.place[best]
    trace.high -= band.place[best]


cdef int refit(Survey* survey, Trace* trace, bint contends) except -1 nogil:
    """Fit the band's points that are not taken; return whether they are enough."""
    cdef const Strip* band = &survey.band
    cdef Strip* own = &survey.strip
    cdef int count = 0
    cdef Points points
    cdef Fit fit
    cdef int i
    for i in range(band.count):
        own.x[count], own.y[count] = band.x[i], band.y[i]
        count += contends or not is_taken(survey, trace, band.member[i])
    own.count = count
    if count <= max(trace.kind.shape.parameters, (1 - MOSTLY) * band.count):
        return False
    recentre(band, trace)
    view_strip(own, DRAFTED, &points)
    if trace.kind.shape.fit(&points, &trace.kind.options, &fit):
        return False
    trace.model = fit.model
    return True


cdef int grow(Survey* survey, Trace* trace, bint contends) except -1 nogil:
    """Follow and refit by turns; return whether a slender band is left, in `survey.band`.

    Points that better shapes hold bridge its gaps, but only pull at it if it `contends` for them.
    """
    cdef bint is_closed = trace.kind.shape.is_closed
    cdef double first_sigma = trace.sigma
    cdef int slow_turns = 0
    cdef int count = 0
    cdef int most = 0
    cdef double sigma, width, clutter, stretch
    cdef Run run
    while True:
        sigma, width = trace.sigma, FLANK_REACH * trace.threshold
        stretch = trace.high - trace.low
        look_around(
            survey, trace, width, SIGHT[is_closed] * stretch + (0 if is_closed else survey.max_gap)
        )
        clutter = settle_noise(survey, trace, width, contends)
        if clutter < 0 or not follow(survey, trace, clutter, &run):
            return False
        stretch = trace.high - trace.low
        if not count:
            first_sigma = max(first_sigma, trace.sigma)
        # In clutter a band can widen for ever. A shape that is really so broad has its own seeds.
        if trace.sigma > 2 * first_sigma and clutter * stretch > (1 - WHOLLY) * count:
            return False
        trace.count = take_band(survey, trace, trace.low, trace.high)
        if trace.count < 2 * trace.kind.shape.parameters + 2 or is_misshapen(survey, trace):
            return False
        if not trace.sigma < min(STOUTEST * size_of(trace), stretch / (0.5 * SLENDER)):
            return False
        slow_turns += trace.count < MORE * most
        if slow_turns == SLOW_TURNS or (
            fabs(trace.count - count) <= STEADY * count
            and fabs(trace.sigma - sigma) <= 3 * STEADY * sigma
        ):
            measure_breaks(survey, trace, run)
            return True
        count, most = trace.count, max(most, trace.count)
        if not refit(survey, trace, contends):
            return False
        if count > LONG_CALL:
            check_interrupt()
