"""Widen a regression's band for points that only continue a trend in its residuals.

Curvature, and noise that grows along x, leave large residuals that are no outliers.
"""

from libc.math cimport INFINITY, fabs, sqrt
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from fastfit._core.base.selection cimport quantile
from fastfit._core.base.symmetric cimport dot, invert, multiply
from fastfit._core.base.types cimport Points
from fastfit._core.data.points cimport kernels, view_block
from fastfit._core.robust.problem cimport find_places
from fastfit._core.robust.refit cimport draft_fit
from fastfit._kernels.point_table cimport BLOCK, PADDED

# A bend or a growth of noise is believed at this many standard errors, and a point may lie this
# many sigmas from it.
cdef double CLEAR = 3
# A bend counts if it explains this share of the inliers' squared residuals.
cdef double BENT = 0.4
# Noise grows only if it does on both sides of the line, by this factor between the halves of x.
cdef double LOUDER = 1.5
# The inliers of a half must be more than this to show how loud its noise is.
cdef int FEW = 8
# A bend is followed outwards in steps of this share of its length, and so many at most.
cdef double STRIDE = 0.25
cdef int MOST_STEPS = 8


cdef struct Half:  # of the points, by their places
    double place, size  # medians
    double tilt  # the median of residual over place: how far the line's slope is off in this half
    double low, high  # how far all but an eighth of the residuals reach below and above that slope


cdef struct Stretch:
    double low, high


cdef Stretch stretch_of(
    const double* places, const uint8_t* kept, int count, double margin
) noexcept nogil:
    """Return the places of the kept points, widened by this share at each end."""
    cdef double own[PADDED]
    cdef double low = INFINITY
    cdef double high = -INFINITY
    kernels.span(own, kernels.compact(places, kept, count, own), &low, &high)
    return Stretch(low - margin * (high - low), high + margin * (high - low))


cdef double fit_bend(
    const double* residuals, const double* places, const uint8_t* kept, int count, double* bend
) noexcept nogil:
    """Fit a parabola to the kept residuals. Return the sigma about it, or 0 if it is slight."""
    cdef double powers[5]
    cdef double moments[3]
    cdef double normal[6]
    cdef double inverse[6]
    cdef double squares = 0
    cdef double t, r, explained, left
    cdef int i
    memset(powers, 0, sizeof(powers))
    memset(moments, 0, sizeof(moments))
    for i in range(count):
        if kept[i]:
            t, r = places[i], residuals[i]
            powers[0] += 1
            powers[1] += t
            powers[2] += t * t
            powers[3] += t * t * t
            powers[4] += t * t * (t * t)
            moments[0] += r
            moments[1] += r * t
            moments[2] += r * t * t
            squares += r * r
    normal[:] = [powers[0], powers[1], powers[2], powers[2], powers[3], powers[4]]
    if powers[0] < 6 or not invert(normal, 3, 3, inverse):
        return 0
    multiply(inverse, moments, 3, bend)
    explained = bend[2] * bend[2] / inverse[5]
    left = max(squares - dot(bend, moments, 3), 1e-12 * squares)
    if explained < max(BENT * (explained + left), CLEAR * CLEAR * left / (powers[0] - 3)):
        return 0
    return sqrt(left / (powers[0] - 3))


cdef int follow_bend(
    const double* residuals, const double* places, int count, uint8_t* kept
) noexcept nogil:
    """Keep the points that carry on the inliers' curve; return how many they are."""
    cdef double bend[3]
    cdef int joined = 0
    cdef double sigma, miss
    cdef Stretch near
    cdef int _, before, i
    for _ in range(MOST_STEPS):
        sigma, before = fit_bend(residuals, places, kept, count, bend), joined
        if not sigma:
            break
        near = stretch_of(places, kept, count, STRIDE)
        for i in range(count):
            if kept[i] or not near.low <= places[i] <= near.high:
                continue
            miss = residuals[i] - (bend[0] + places[i] * (bend[1] + places[i] * bend[2]))
            # The farther the curve has left the line, the less surely it is known.
            if fabs(miss) <= CLEAR * sigma + STRIDE * fabs(residuals[i] - miss):
                kept[i] = True
                joined += 1
        if joined == before:
            break
    return joined


cdef Half describe_half(
    const double* residuals, const double* places, int count, double side
) noexcept nogil:
    cdef double own[4][BLOCK + 1]
    cdef int size = 0
    cdef double tilt
    cdef int i
    for i in range(count):
        own[0][size], own[1][size] = places[i], fabs(residuals[i])
        own[2][size] = residuals[i] / places[i]
        size += side * places[i] > 0
    tilt, size = quantile(own[2], size, 0.5), 0
    for i in range(count):
        own[3][size] = residuals[i] - tilt * places[i]
        size += side * places[i] > 0
    return Half(
        quantile(own[0], size, 0.5), quantile(own[1], size, 0.5), tilt,
        -quantile(own[3], size, 0.125), quantile(own[3], size, 0.875),
    )


cdef int follow_noise(
    const double* residuals, const double* places, int count, uint8_t* kept
) noexcept nogil:
    """Keep the points within the noise at their own place; return how many more they are.

    Sigma is taken to be linear in the place, through the medians of the two halves.
    """
    cdef Half quiet = describe_half(residuals, places, count, -1)
    cdef Half loud = describe_half(residuals, places, count, 1)
    cdef uint8_t fits[BLOCK]
    cdef double low = 0
    cdef double high = 0
    cdef double totals[2]
    cdef double counts[2]
    cdef double middle, growth, miss, start
    cdef Stretch known = Stretch(0, 0)
    cdef int beyond = 0
    cdef int lean = 0
    cdef int excess = 0
    cdef int joined = 0
    cdef int i
    if loud.size < quiet.size:
        quiet, loud = loud, quiet
    kernels.span(places, count, &known.low, &known.high)
    start = known.low if loud.place > 0 else known.high
    if loud.size * fabs(quiet.place - start) > CLEAR * quiet.size * fabs(loud.place - start) and (
        quiet.place != start
    ):  # noise grows no faster than in proportion; a jump is a run of outliers
        return 0
    if not (loud.low > LOUDER * fabs(quiet.low) and loud.high > LOUDER * fabs(quiet.high)):
        return 0
    # Outliers in one half would leave the inliers there as quiet as in the other.
    memset(totals, 0, sizeof(totals))
    memset(counts, 0, sizeof(counts))
    for i in range(count):
        if kept[i]:
            totals[<int>(places[i] * loud.place > 0)] += fabs(residuals[i])
            counts[<int>(places[i] * loud.place > 0)] += 1
    if counts[1] > FEW and totals[1] * counts[0] < LOUDER * totals[0] * counts[1]:
        return 0
    middle = sqrt(quiet.size) * sqrt(loud.size)
    for i in range(count):  # the sign test
        excess += (
            ((places[i] * loud.place > 0) - (places[i] * loud.place < 0))
            * (1 if fabs(residuals[i]) > middle else -1)
        )
    if excess < CLEAR * sqrt(count):
        return 0
    growth = (loud.size - quiet.size) / (loud.place - quiet.place)
    known = stretch_of(places, kept, count, 0)
    for i in range(count):  # half of a Gaussian lies within 0.6745 sigmas
        fits[i] = 0.6745 * fabs(residuals[i]) <= CLEAR * (
            loud.size + growth * (places[i] - loud.place)
        )
        if fits[i]:
            miss = residuals[i] - loud.tilt * places[i]
            low, high = min(low, miss), max(high, miss)
            if not known.low <= places[i] <= known.high:
                beyond += 1
                lean += 1 if miss > 0 else -1
    # Noise has two sides. Points that lie mostly on one, beyond all the inliers, are a cluster.
    if abs(lean) <= 0.6 * beyond + 2:
        known = Stretch(-INFINITY, INFINITY)
    for i in range(count):
        if fits[i] and not kept[i] and known.low <= places[i] <= known.high:
            kept[i] = fabs(residuals[i] - loud.tilt * places[i]) <= CLEAR * min(-low, high)
            joined += kept[i]
    return joined


cdef int widen_for_trends(
    const Problem* problem, const Block* pool, Candidate* candidate
) except -1 nogil:
    cdef double residuals[PADDED]
    cdef double places[PADDED]
    cdef double ordered[PADDED]
    cdef uint8_t kept[PADDED]
    cdef double per_residual = 1 / candidate.threshold
    cdef double per_place = 1 / problem.span
    cdef Candidate wider = candidate[0]
    cdef int intruders = 0
    cdef double middle
    cdef Points points
    cdef int joined, i
    problem.shape.residuals(pool, &candidate.model, residuals)
    if kernels.all_within(residuals, pool.count, -candidate.threshold, candidate.threshold):
        return 0
    kernels.flag(residuals, pool.count, candidate.threshold, kept)
    find_places(problem, pool, &candidate.model, places)
    if not (kernels.all_within(places, pool.count, -1e300, 1e300) and kernels.all_within(
        residuals, pool.count, -1e300, 1e300
    )):
        return 0
    memcpy(ordered, places, pool.count * sizeof(double))
    middle = quantile(ordered, pool.count, 0.5)
    for i in range(pool.count):
        residuals[i] *= per_residual
        places[i] = (places[i] - middle) * per_place
    joined = follow_bend(residuals, places, pool.count, kept)
    joined += follow_noise(residuals, places, pool.count, kept)
    if not joined:
        return 0
    view_block(pool, &points)
    points.keep = kept
    if draft_fit(problem, &points, &wider.model):
        return 0
    problem.shape.residuals(pool, &wider.model, residuals)
    # The margin keeps the farthest point in when the final fit moves a little.
    wider.threshold = 1.05 * kernels.largest(
        ordered, kernels.compact(residuals, kept, pool.count, ordered)
    )
    for i in range(pool.count):
        intruders += not kept[i] and fabs(residuals[i]) <= wider.threshold
    # One threshold serves all of x, so it must rescue several points for each outlier let in.
    if CLEAR * intruders <= joined and wider.threshold > candidate.threshold:
        candidate[0] = wider
    return 0
