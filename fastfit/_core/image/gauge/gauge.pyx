"""Take one reading: look along the calipers at the finest scale that shows the edge clearly."""

from libc.math cimport INFINITY, M_PI, NAN, ceil, fabs, hypot, sqrt
from libc.stdint cimport uint8_t
from libc.stdlib cimport free
from libc.string cimport memset

from fastfit._core.base.lists cimport allocate, release
from fastfit._core.base.types cimport SIGNIFICANT, TESTED, Status
from fastfit._core.image.gauge.fitting cimport (
    beats_chance,
    fit_every_edge,
    fit_inliers,
    fit_trace,
    residual_at,
    shed_clutter,
)
from fastfit._core.image.gauge.nominal cimport is_whole, length_of, move_onto, stand
from fastfit._core.image.gauge.peaks cimport (
    COARSEST,
    RESOLVED,
    Bump,
    Peak,
    list_peaks,
    locate,
    margin_for,
)
from fastfit._core.image.gauge.picking cimport Pick, pick_edges, pick_pairs, usual_slope
from fastfit._core.image.gauge.profiles cimport Span, blend, breadth_of, read_profiles
from fastfit._core.image.measure.outlines cimport ROUND
from fastfit._kernels.pixel_table cimport PACK
from fastfit._kernels.point_table cimport Model

# The filter's deviation doubles from 1 pixel up to COARSEST, or to this share of the radius.
cdef double COARSEST_SHARE = 1.0 / 3
# An edge is clear if its slope is this many times the noise, which places it to a fifth of a scale.
cdef double CLEAR = 12
# The share of the calipers that must be inliers for an edge to need no test against chance.
cdef double NEARLY_ALL = 0.75
# The length, in pixels, beyond which a clear edge is scanned at every other pixel. That halves the
# work, and adds only a fifth to an error that is already under 0.005 pixels.
cdef double AMPLE_LENGTH = 200
# However short the search, edges within this many pixels are listed. Blur lets them shift the edge
# that is sought, and `locate` corrects for that.
cdef double SHORTEST_LISTING = 5
# A peak needs this share of the calipers' median slope. Weaker ones are texture beside the edge.
cdef float FADED = 0.25
# Averaging neighbouring calipers must leave this many independent stretches for each parameter.
cdef int FEWEST_PARTS = 2
# Interpolation shifts an edge by up to 0.02 pixels, with a period of one pixel. Neighbouring
# calipers stand this far to opposite sides, so that their shifts cancel.
cdef float STAGGER = 0.25
# The error, in pixels, that interpolation leaves. More calipers do not reduce it.
cdef double SYSTEMATIC_ERROR = 0.002
# Interpolation spreads a pixel's noise. So a caliper takes in noise from this many pixels more than
# its breadth, and from at least NARROWEST pixels in all.
cdef double SPILL = 0.4
cdef double NARROWEST = 1.5
# Calipers that stand `shift` pixels from the edge follow the wrong curve, which moves their points
# by about BEND_ERROR shift / radius^2 pixels. Over MOST_BEND_ERROR, they move onto the fit.
cdef double BEND_ERROR = 0.6
cdef double MOST_BEND_ERROR = 0.002
# The steepest slope of an edge against its fit. At a steeper one, the calipers have changed edges.
cdef double STEEPEST = 0.5


cdef inline int coarsest_scale(const Gauge* gauge) noexcept nogil:
    cdef double widest = min(gauge.choice.search, COARSEST_SHARE * gauge.nominal.minor)
    return <int>max(1.0, min(<double>COARSEST, widest))


cdef inline double listed_span(const Gauge* gauge) noexcept nogil:
    return max(span_of(gauge), SHORTEST_LISTING if gauge.sides == 1 else 0)


cdef inline int longest_reach(const Gauge* gauge) noexcept nogil:
    """Return a caliper's greatest half length. Moved onto the fit, it needs two spans."""
    return 2 * <int>ceil(listed_span(gauge)) + margin_for(coarsest_scale(gauge))


cdef double farthest_read(const Gauge* gauge) noexcept nogil:
    """Return how far from the nominal shape a pixel may matter."""
    return listed_span(gauge) + margin_for(coarsest_scale(gauge)) + 2


cdef inline void* carve(char** memory, size_t size) noexcept nogil:
    memory[0] += size
    return memory[0] - size


cdef int open_gauge(Gauge* gauge) except -1 nogil:
    """Make room for the calipers, and stand them on the nominal shape."""
    cdef size_t room = (gauge.count // PACK + 2) * PACK  # for whole vectors
    cdef size_t values = (2 * longest_reach(gauge) + 1) * room * sizeof(float)
    cdef size_t each = (
        sizeof(Station) + sizeof(Span) + 3 * sizeof(double) + sizeof(int)
        + gauge.sides * (4 * sizeof(double) + sizeof(int) + 1)
    )
    cdef char* memory = <char*>allocate(room * each + 2 * values)
    cdef Trace* trace
    cdef int side
    memset(memory, 0, room * each)
    gauge.stations = <Station*>carve(&memory, room * sizeof(Station))
    gauge.profiles.seen = <Span*>carve(&memory, room * sizeof(Span))
    gauge.scratch = <double*>carve(&memory, 3 * room * sizeof(double))
    gauge.peaks.starts = <int*>carve(&memory, room * sizeof(int))
    for side in range(gauge.sides):
        trace = &gauge.traces[side]
        trace.count = gauge.profiles.count = gauge.count
        trace.x = <double*>carve(&memory, 4 * room * sizeof(double))
        trace.y, trace.slopes = trace.x + room, trace.x + 2 * room
        trace.residuals = trace.x + 3 * room
        trace.peaks = <int*>carve(&memory, room * sizeof(int))
        trace.inliers = <uint8_t*>carve(&memory, room)
    gauge.profiles.values = <float*>carve(&memory, values)
    gauge.peaks.slopes = <float*>carve(&memory, values)
    stand(&gauge.nominal, gauge.count, gauge.stations)
    return 0


cdef void close_gauge(Gauge* gauge) noexcept nogil:
    free(gauge.stations)
    release(&gauge.peaks.all)
    gauge.stations = NULL


cdef inline void mark(const Station* station, double offset, double* x, double* y) noexcept nogil:
    x[0], y[0] = station.x + offset * station.normal_x, station.y + offset * station.normal_y


cdef inline double blur_of(const Gauge* gauge, double variance) noexcept nogil:
    """Return the part of an edge's variance that also acts along it, and pulls a curve inward."""
    return max(variance - gauge.peaks.scale ** 2, 0)


cdef double place_points(Gauge* gauge, Trace* trace) noexcept nogil:
    """Turn the chosen peaks into points, and return the variance of a slope across the edge."""
    cdef double* offsets = gauge.scratch
    cdef double sharpness = 0, weight = 0, variance, blur
    cdef double* merged = gauge.scratch + gauge.count
    cdef int balance = 0  # the peaks that stand alone, less those that are merged
    cdef Bump bump
    cdef int i
    for i in range(gauge.count):
        merged[i] = False
        offsets[i] = trace.slopes[i] = NAN
        if trace.peaks[i] >= 0:
            bump = locate(&gauge.peaks, i, trace.peaks[i])
            offsets[i], trace.slopes[i] = bump.offset, bump.slope
            sharpness += bump.sharpness * fabs(bump.slope)
            weight += fabs(bump.slope)
            merged[i] = bump.is_merged
            balance += -1 if bump.is_merged else 1
    if gauge.sides == 1 and balance > 0:
        # A minority of peaks that merge with an opposite edge, as at a crescent's tips, are biased.
        for i in range(gauge.count):
            if merged[i]:
                trace.peaks[i], offsets[i], trace.slopes[i] = -1, NAN, NAN
    variance = weight / sharpness if weight else 1
    blur = blur_of(gauge, variance)
    for i in range(gauge.count):
        offsets[i] += pull(blur, &gauge.stations[i])
        mark(&gauge.stations[i], offsets[i], trace.x + i, trace.y + i)
    return variance


cdef inline double pull(double blur, const Station* station) noexcept nogil:
    """Return how far blur draws the steepest slope toward the centre of curvature."""
    return min(blur * station.curvature, sqrt(blur)) / 2


cdef int look_again(Gauge* gauge, Trace* trace, double blur) except -1 nogil:
    """Let a caliper that chose a speck, or the wrong polarity, take an edge that is on the fit."""
    cdef const Peak* listed = <const Peak*>gauge.peaks.all.items
    cdef double x, y, residual
    cdef bint changed = False
    cdef Bump bump
    cdef int i, k
    for i in range(gauge.count):
        for k in range(gauge.peaks.starts[i], gauge.peaks.starts[i + 1]):
            if trace.inliers[i] or k == trace.peaks[i] or not listed[k].is_sought or (
                fabs(listed[k].slope) <= gauge.weakest or listed[k].slope * gauge.choice.sign < 0
            ):
                continue
            bump = locate(&gauge.peaks, i, k)
            mark(&gauge.stations[i], bump.offset + pull(blur, &gauge.stations[i]), &x, &y)
            residual = residual_at(&gauge.shape, &trace.fit.model, x, y)
            if fabs(residual) <= trace.fit.threshold and not bump.is_merged:
                trace.x[i], trace.y[i], trace.slopes[i] = x, y, bump.slope
                trace.peaks[i], trace.inliers[i], changed = k, True, True
    return fit_inliers(&gauge.shape, trace, gauge.scratch) if changed else 0


cdef int scan(const Source* source, Gauge* gauge, int scale, double shift) except -1 nogil:
    """List the peaks along calipers that stand up to `shift` from their homes."""
    cdef double spacing = length_of(&gauge.nominal) / gauge.count
    cdef bint is_ample = spacing * gauge.count > AMPLE_LENGTH
    cdef int neighbours = 0
    if gauge.broadening > 1:
        neighbours = min(
            <int>(2 * gauge.broadening / spacing + 0.5),
            gauge.count // (2 * FEWEST_PARTS * gauge.shape.parameters),
        )
    gauge.shared = max(1.0, max(breadth_of(gauge.stations) + SPILL, NARROWEST) / spacing)
    gauge.shared += 2 * neighbours
    gauge.peaks.scale, gauge.profiles.stagger = scale, 0 if neighbours else STAGGER
    gauge.profiles.reach = <int>ceil(listed_span(gauge)) + <int>(shift + 0.5) + margin_for(scale)
    read_profiles(
        source, gauge.stations, 2 if is_ample and gauge.broadening == 1 else 1,
        INFINITY if gauge.nominal.is_straight else gauge.nominal.minor, &gauge.profiles,
    )
    if neighbours:
        blend(&gauge.profiles, neighbours, is_whole(&gauge.nominal), <float*>gauge.scratch)
    return list_peaks(
        &gauge.profiles, gauge.stations, span_of(gauge), listed_span(gauge),
        <int>(gauge.shared + 0.5), source.quantum, &gauge.peaks,
    )


cdef void choose(Gauge* gauge) noexcept nogil:
    if gauge.sides == 2:
        pick_pairs(
            &gauge.peaks, gauge.count, gauge.choice, gauge.weakest, gauge.traces[0].peaks,
            gauge.traces[1].peaks,
        )
    else:
        pick_edges(
            &gauge.peaks, gauge.stations, gauge.count, gauge.choice, gauge.weakest,
            gauge.traces[0].peaks,
        )


cdef inline bint is_plain(const Gauge* gauge, const Trace* trace) noexcept nogil:
    """An edge above the noise on nearly every caliper is no accident, however far out of true."""
    return trace.fit.n >= NEARLY_ALL * gauge.count


cdef bint leaves_search(const Gauge* gauge, const Trace* trace) noexcept nogil:
    """Return whether the fit runs beyond the end of a caliper whose edge it calls an outlier."""
    cdef double x, y
    cdef int i
    for i in range(gauge.count):
        if trace.peaks[i] >= 0 and not trace.inliers[i]:
            mark(&gauge.stations[i], gauge.stations[i].home, &x, &y)
            if fabs(residual_at(&gauge.shape, &trace.fit.model, x, y)) > span_of(gauge) + 0.5:
                return True
    return False


cdef bint has_jump(const Gauge* gauge, const Trace* trace) noexcept nogil:
    """Return whether two neighbouring inliers are too far apart to lie on one edge."""
    cdef double step
    cdef int i
    for i in range(1, gauge.count):
        step = fabs(trace.residuals[i] - trace.residuals[i - 1])
        if trace.inliers[i - 1] and trace.inliers[i] and (
            step > STEEPEST * max(gauge.stations[i].spacing, NARROWEST)
        ):
            return True
    return False


cdef int fit_side(Gauge* gauge, Trace* trace) except -1 nogil:
    """Fit one edge and test it against chance; return a Status.

    Calipers know two things that a robust fit of bare points does not. The shape lies within the
    search, so a close fit to one stretch that leaves it is no answer. And an edge is continuous:
    one that is merely out of true is kept whole, but jumps mean clutter. Faint peaks that jump may
    all be clutter, since compression leaves some on nearly every caliper.
    """
    cdef const Shape* shape = &gauge.shape
    cdef int status = fit_trace(shape, gauge.threshold, trace, gauge.scratch)
    if not (status or gauge.threshold) and leaves_search(gauge, trace):
        status = fit_every_edge(shape, trace, gauge.scratch)
    if status:
        return status
    cdef bint was_plain = is_plain(gauge, trace)
    cdef bint jumps = not gauge.threshold and has_jump(gauge, trace)
    cdef bint is_an_edge = gauge.clarity >= CLEAR or not jumps
    if jumps:
        status = shed_clutter(shape, gauge.choice.search, trace, gauge.scratch)
    if not status and gauge.sides == 1 and gauge.choice.pick == Pick.STRONGEST:
        status = look_again(gauge, trace, blur_of(gauge, gauge.variance))
    if status:
        return status
    if gauge.choice.extension:  # so long a caliper always meets some edge, so both tests must pass
        if not is_plain(gauge, trace):
            return Status.TOO_FEW
    elif is_an_edge and (was_plain or is_plain(gauge, trace)):
        return Status.OK
    if beats_chance(shape, trace, gauge.peaks.visible, gauge.choice.search, gauge.shared):
        return Status.OK
    return Status.TOO_FEW


cdef int look(const Source* source, Gauge* gauge, int scale, double shift) except -1 nogil:
    """Find the edges at one scale and fit them; return a Status."""
    cdef Trace* trace = &gauge.traces[0]
    cdef double usual, variance
    cdef int side, status
    scan(source, gauge, scale, shift)
    usual = usual_slope(&gauge.peaks, gauge.count, gauge.choice.sign, gauge.scratch)
    gauge.weakest = FADED * usual
    choose(gauge)
    variance = place_points(gauge, trace)
    gauge.contrast_per_slope = sqrt(2 * M_PI * variance)
    if gauge.least_contrast:  # only now is it known what slope that is
        gauge.weakest = gauge.least_contrast / gauge.contrast_per_slope
        choose(gauge)
        variance = place_points(gauge, trace)
    if gauge.sides == 2:
        place_points(gauge, &gauge.traces[1])
    # An edge that is softer than the filter is placed less well than its slope suggests.
    gauge.clarity = usual / gauge.peaks.noise * min(1, 2 * scale * scale / variance)
    gauge.variance = variance
    for side in range(gauge.sides):
        trace = &gauge.traces[side]
        status = fit_side(gauge, trace)
        if status:
            return status
        trace.fit.variance *= (trace.fit.n - gauge.shape.parameters) / max(
            trace.fit.n / gauge.shared - gauge.shape.parameters, 1
        )
        trace.fit.variance += trace.fit.n * SYSTEMATIC_ERROR ** 2
        trace.fit.flags |= TESTED | SIGNIFICANT
    return Status.OK


cdef bint is_resolved(const Gauge* gauge) noexcept nogil:
    """Return whether a bar's two sides are far enough apart to be told from the blur."""
    cdef const Trace* sides = gauge.traces
    cdef double x = sides[1].fit.model.x - sides[0].fit.model.x
    cdef double y = sides[1].fit.model.y - sides[0].fit.model.y
    return (x * sides.fit.model.normal_x + y * sides.fit.model.normal_y) ** 2 > (
        RESOLVED ** 2 * gauge.variance
    )


cdef int look_broadly(const Source* source, Gauge* gauge, int broadening) except -1 nogil:
    """Smooth as much across the edge as along it, unless that would merge a bar's two sides."""
    cdef int status
    gauge.broadening = broadening
    status = look(source, gauge, broadening, 0)
    while gauge.sides == 2 and (status or not is_resolved(gauge)):
        if gauge.peaks.scale == 1:
            return status or Status.IDENTICAL
        status = look(source, gauge, gauge.peaks.scale // 2, 0)
    return status


cdef double stand_on_fit(Gauge* gauge, Station* moved) noexcept nogil:
    """Give stations on the fitted shape, and return the farthest that one is from its home."""
    cdef Nominal fitted = gauge.nominal
    cdef double shift = 0
    cdef int i
    move_onto(&fitted, &gauge.traces[0].fit.model, gauge.shape.parameters > ROUND)
    stand(&fitted, gauge.count, moved)
    for i in range(gauge.count):
        moved[i].home = (
            (gauge.stations[i].x - moved[i].x) * moved[i].normal_x
            + (gauge.stations[i].y - moved[i].y) * moved[i].normal_y
        )
        shift = max(shift, fabs(moved[i].home))
    return shift


cdef int settle(const Source* source, Gauge* gauge) except -1 nogil:
    """Look once more from the fit, if the calipers were too far off it for their breadth."""
    cdef Station* moved = <Station*>gauge.peaks.slopes  # which are no longer needed
    cdef const Model* fit = &gauge.traces[0].fit.model
    cdef const Nominal* nominal = &gauge.nominal
    cdef double curvature = nominal.major / nominal.minor ** 2
    cdef double shift = hypot(fit.x - nominal.x, fit.y - nominal.y)
    cdef int i
    shift += fabs(fit.level - nominal.major)
    if gauge.shape.parameters > ROUND:
        shift += fabs(fit.minor - nominal.minor) + (nominal.major - nominal.minor) * fabs(
            fit.normal_x * nominal.sin - fit.normal_y * nominal.cos
        )
    if gauge.broadening == 1 and (
        nominal.is_straight or BEND_ERROR * shift * curvature * curvature < MOST_BEND_ERROR
    ):
        return Status.OK
    shift = stand_on_fit(gauge, moved)
    if shift > span_of(gauge):
        return Status.OK
    for i in range(gauge.count):
        gauge.stations[i] = moved[i]
    return look(source, gauge, gauge.peaks.scale, shift)


cdef int take_reading(const Source* source, Gauge* gauge) except -1 nogil:
    """Return a Status. A failure leaves the edges that the last look found."""
    cdef double clearest = 0
    cdef int scale = 1, best = 0
    cdef int status = Status.TOO_FEW
    while scale <= coarsest_scale(gauge) and clearest < CLEAR:
        status = look_broadly(source, gauge, scale)
        if status == Status.IDENTICAL and gauge.clarity >= CLEAR:  # a coarser look cannot help
            return status
        if not status and gauge.clarity > clearest:
            best, clearest = scale, gauge.clarity
        scale *= 2
    if best and best != gauge.broadening:
        status = look_broadly(source, gauge, best)
    if status or gauge.sides == 2:
        return status
    if settle(source, gauge):  # the first look stands
        stand(&gauge.nominal, gauge.count, gauge.stations)
        look_broadly(source, gauge, best)
    return Status.OK
