"""Decide whether a grown trace is a shape: unlikely by chance, and if a circle, really bent."""

from libc.math cimport INFINITY, fabs, ldexp, log, sqrt

from fastfit._core.base.types cimport Fit
from fastfit._core.find.old.judge cimport chance_gain
from fastfit._core.find.trace cimport choose, choose_band, grow

# The surroundings reach half as far as the trace is long. With this many points, so many
# thresholds are proof enough, and cheaper.
cdef double PLENTY = 30
cdef double FAR_ENOUGH = 25
# A line, or an arc, runs unbroken for at least this many thresholds. A row of blobs does not.
cdef double[2] SLENDER = [9, 6]
# Long, thin and full traces rank high. But a few points can be very thin by luck or by rounding,
# so length over width counts only up to this much for each point.
cdef double FINEST = 6
# A band must be this many times as crowded as its surroundings.
cdef double CONTRAST = 2
# Gain needed beyond the logarithm of the number of lines, or circles, that could have been tried.
cdef double[2] MARGIN = [0, 2]
# Wide bands overlap, so there are fewer to try than samples: this many over the chance share, for
# each parameter.
cdef double BANDS_ACROSS = 4
# In dense clutter this share of the band tells more than the whole.
cdef double CORE = 0.6
# The noise is taken to end at this many times its rms, however wide the threshold.
cdef double NOISE_BAND = 3
# An arc shorter than this, in radians, is a bowed wall, unless its radius was asked for. One that
# takes points from lines is longer.
cdef double SHORTEST_ARC = 0.4
cdef double SHORTEST_BOUNDED_ARC = 0.2
cdef double SHORTEST_RIVAL_ARC = 1.2
# A line through a circle's points must have this many times its rms.
cdef double BENT = 2
# The points' own radius may pass a bound by this share, or by this many standard errors.
cdef double RADIUS_SHARE = 0.1
cdef double RADIUS_ERRORS = 2.5
# Gaussian noise has 38% of its points within half an rms. A hollow band has clearly under this.
cdef double HOLLOW = 0.28


cdef double noise_band(const Trace* trace) noexcept nogil:
    cdef double threshold = trace.band.threshold
    if not trace.problem.options.threshold:
        return threshold
    return min(max(NOISE_BAND * trace.rms, 1e-3 * threshold), threshold)


cdef bint is_hollow(const Strip* strip, const Trace* trace) noexcept nogil:
    """Whether the chosen points avoid the band's middle, as two shapes side by side would."""
    cdef int middle = 0
    cdef int i
    for i in range(strip.count):
        middle += strip.chosen[i] & (fabs(strip.residual[i]) < 0.5 * trace.rms)
    return middle + sqrt(trace.band.count) < HOLLOW * trace.band.count


cdef double line_rms(const Problem* lines, const Points* points) except -1 nogil:
    """Return the rms distance of the points from their line, or inf if they fix none."""
    cdef Fit line
    if lines.shape.fit(points, &lines.options, &line):
        return INFINITY
    return ldexp(sqrt(line.squares / line.n), line.scale.y)


cdef int is_bent(
    Survey* survey, const Trace* circle, const Problem* lines, bint is_rival
) except -1 nogil:
    """Whether a circle's inliers are clearly no line."""
    cdef double shortest = SHORTEST_RIVAL_ARC if is_rival else SHORTEST_ARC
    cdef Points inliers
    if circle.problem.options.radius_high < INFINITY:
        shortest = SHORTEST_BOUNDED_ARC
    if circle.length < shortest * circle.band.model.level:
        return False
    choose(survey, circle, circle.band.threshold, &inliers)
    return line_rms(lines, &inliers) > BENT * max(circle.rms, 0.1 * circle.band.narrowest)


cdef int breaks_bounds(Survey* survey, const Trace* circle) except -1 nogil:
    """Whether a circle held at a bound of its radius is a piece of one beyond that bound."""
    cdef Problem unbounded = circle.problem[0]
    cdef Trace whole = circle[0]
    cdef double radius = circle.band.model.level
    cdef Points inliers
    cdef Fit free
    cdef double error
    if unbounded.options.radius_low < radius < unbounded.options.radius_high:
        return False
    unbounded.options.radius_low, unbounded.options.radius_high = 0, INFINITY
    whole.problem = &unbounded
    if not grow(survey, &whole, 0):
        return True
    choose(survey, &whole, whole.band.threshold, &inliers)
    if unbounded.shape.fit(&inliers, &unbounded.options, &free):
        return True
    error = ldexp(sqrt(free.variance * free.details[5]), free.scale.x) * radius / free.model.level
    return fabs(free.model.level - radius) > max(RADIUS_SHARE * radius, RADIUS_ERRORS * error)


cdef inline double side_area(double near, double far, double curvature) noexcept nogil:
    """Return the area between two distances from a unit length of shape, on one side of it."""
    if curvature < 0:
        far = min(far, -1 / curvature)
    return max(far - near, 0.0) * (1 + 0.5 * curvature * (far + near))


cdef inline double least_density(double count, double area) noexcept nogil:
    return (count - sqrt(count)) / area if area > 0 else 0


cdef double surprise_within(
    const Survey* survey, const Trace* trace, double threshold, double width
) noexcept nogil:
    """Test a band against the rest of the chosen points, which lie within `width`.

    The more crowded side speaks for both, or the rim of any cloud would be a shape.
    """
    cdef const Strip* strip = &survey.strip
    cdef int fitted = trace.problem.shape.sample_size
    cdef double curvature = 1 / trace.band.model.level if trace.problem.shape.is_closed else 0
    cdef double half = max(threshold, trace.grain)
    cdef double outer_area = side_area(half, width, curvature)
    cdef double inner_area = side_area(half, width, -curvature)
    cdef double area = outer_area + inner_area
    cdef double expected = 2 * half / (2 * half + area)
    cdef int count = 0
    cdef int outer = 0
    cdef int inner = 0
    cdef double inside, density, total, tried
    cdef int i
    for i in range(strip.count):
        count += strip.chosen[i]
        outer += strip.chosen[i] & (strip.residual[i] > threshold)
        inner += strip.chosen[i] & (strip.residual[i] < -threshold)
    inside = count - outer - inner - fitted
    density = max(least_density(outer, outer_area), least_density(inner, inner_area))
    total = inside + max(outer + inner, density * area)
    if not inside >= max(CONTRAST * total * expected, 1.0):
        return -INFINITY
    # A trace could have been in any neighbourhood, with any ends, along any of these bands.
    tried = log(survey.tree.count / <double>count) + log(count)
    tried += fitted * log(min(<double>count, BANDS_ACROSS / expected))
    return chance_gain(inside, total, expected) - tried


cdef bint beats_chance(Survey* survey, Trace* trace) noexcept nogil:
    """Test the band, and its core, against the surroundings; and set the trace's rank."""
    cdef double threshold = trace.band.threshold
    cdef double core = max(CORE * noise_band(trace), min(trace.band.narrowest, threshold))
    cdef bint closed = trace.problem.shape.is_closed
    cdef double half = max(threshold, trace.grain)
    cdef double body = max(min(threshold, NOISE_BAND * trace.rms), trace.grain)
    cdef double width = 0.5 * trace.longest
    cdef Points unused
    if trace.band.count >= PLENTY:
        width = min(width, FAR_ENOUGH * half)
    if not trace.longest >= max(SLENDER[closed] * body, 3 * half):
        return False
    trace.rank = sqrt(trace.band.count) * min(
        trace.length / max(noise_band(trace), trace.grain), FINEST * trace.band.count
    )
    choose_band(survey, trace, width, &unused)
    return (
        surprise_within(survey, trace, threshold, width) > MARGIN[closed]
        or surprise_within(survey, trace, core, width) > MARGIN[closed]
    )
