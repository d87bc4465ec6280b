"""Decide whether a grown trace is a shape: unlikely by chance, and not one of the other kind."""

from libc.math cimport INFINITY, fabs, ldexp, log, sqrt

from fastfit._core.judge cimport chance_gain
from fastfit._core.trace cimport choose, lay_strip
from fastfit._core.types cimport Fit, Points

# The surroundings reach half as far as the trace is long. With this many points, so many
# thresholds are proof enough, and cheaper.
cdef double PLENTY = 30
cdef double FAR_ENOUGH = 25
# A shape runs unbroken for at least this many thresholds, which a row of blobs does not.
cdef double SLENDER = 6
# A band must be this many times as crowded as its surroundings.
cdef double CONTRAST = 2
# Gain needed beyond the logarithm of the number of traces that could have been tried.
cdef double MARGIN = 2
# Wide bands overlap, so there are fewer to try than samples: this many over the chance share, for
# each parameter.
cdef double BANDS_ACROSS = 4
# In dense clutter this share of the band tells more than the whole.
cdef double CORE = 0.6
# The noise is taken to end at this many times its rms, however wide the threshold.
cdef double NOISE_BAND = 3
# An arc shorter than this, in radians, is a bowed wall. One that takes points from lines is longer.
cdef double SHORTEST_ARC = 0.2
cdef double SHORTEST_RIVAL_ARC = 1.2
# A circle must halve a line's rms. A line is not a wall if a circle beats it by this much.
cdef double BENT = 2
cdef double SLIGHTLY_BENT = 1.3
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
    return middle + sqrt(trace.band.count) / 2 < HOLLOW * trace.band.count


cdef int is_true_to_kind(
    Survey* survey, const Trace* trace, const Problem* other, bint is_rival
) except -1 nogil:
    """Compare with the other kind of shape on the same points. A sought line needs no proof."""
    cdef bint closed = trace.problem.shape.is_closed
    cdef double shortest = SHORTEST_RIVAL_ARC if is_rival else SHORTEST_ARC
    cdef Points inliers
    cdef Fit fit
    cdef double rms
    cdef int status
    if not (closed or is_rival):
        return True
    if closed and trace.high - trace.low < shortest * trace.band.model.level:
        return False
    choose(survey, trace, trace.band.threshold, &inliers)
    status = other.shape.fit(&inliers, &other.options, &fit)
    if status:
        return True
    rms = ldexp(sqrt(fit.squares / max(fit.n - other.shape.sample_size, 1)), fit.scale.y)
    if closed:
        return rms > BENT * max(trace.rms, 0.1 * trace.band.narrowest)
    return trace.rms <= max(SLIGHTLY_BENT * rms, 0.3 * trace.band.narrowest)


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
    cdef double half = max(threshold, trace.grain)
    cdef double width = 0.5 * trace.longest
    cdef Points unused
    if trace.band.count >= PLENTY:
        width = min(width, FAR_ENOUGH * half)
    if not trace.longest >= SLENDER * half:
        return False
    trace.rank = trace.length / max(noise_band(trace), trace.grain) * sqrt(trace.band.count)
    lay_strip(survey, trace, width)
    choose(survey, trace, width, &unused)
    return (
        surprise_within(survey, trace, threshold, width) > MARGIN
        or surprise_within(survey, trace, core, width) > MARGIN
    )
