"""Grow a seed along its line, through faint stretches and small gaps, and find its ends."""

from libc.math cimport fabs, fabsf, sqrt

from fastfit._core.image.segments.claims cimport facing, is_claimed
from fastfit._kernels.pixel_table cimport Plane

# How far a point of the edge may lie from the line, in pixels along v.
cdef float NEAR = 1
# The tangent of the largest angle between a point's normal and the line's: 22.5 degrees, as in LSD.
cdef float ALIGNED = 0.414
# A point needs this share of the least gradient that starts a chain, as in Canny's hysteresis.
cdef float FADED = 0.8
# The longest gap within an edge, in pixels: about what a crossing line hides.
cdef int LONGEST_GAP = 4
# After a gap, this many points in a row show that the edge has resumed. Noise gives fewer.
cdef int RESUMED = 3
# An edge whose gradient is under this many times the noise is often hidden by it, so its gaps may
# be twice as long.
cdef float FAINT = 8
# An end point has begun to turn a corner if its residual exceeds both this many rms residuals and
# this many pixels.
cdef double STRAY_DEVIATIONS = 2.5
cdef double STRAY_PIXELS = 0.1
# Smoothing rounds a corner off over this many pixels.
cdef int CORNER = 4


cdef struct Frame:
    const float* pixels
    Py_ssize_t along, across  # steps of u and of v
    int length, breadth


cdef inline Frame frame_of(const Track* track) noexcept nogil:
    cdef const Plane* plane = &track.source.plane
    if track.is_steep:
        return Frame(plane.pixels, plane.stride, 1, plane.height, plane.width)
    return Frame(plane.pixels, 1, plane.stride, plane.width, plane.height)


cdef inline bint is_inside(const Frame* frame, int u, double v) noexcept nogil:
    return 1 <= u < frame.length - 1 and 2.5 <= v < frame.breadth - 3.5


cdef inline float rise(const Frame* frame, const float* at) noexcept nogil:
    return at[frame.across] - at[-frame.across]


cdef inline void probe(Track* track, const Frame* frame, int first) noexcept nogil:
    """Record the edge points near the line for a chunk of u. The arithmetic is vectorised."""
    cdef float column[6][CHUNK]  # the pixels about the line, which passes between the middle two
    cdef float sideways[CHUNK]
    cdef float rows[CHUNK]
    cdef float expected[CHUNK]
    cdef float sign = track.sign, slope = track.slope, start = line_at(track, first)
    cdef float weakest = 2 * FADED * track.source.weakest, near = NEAR, aligned = ALIGNED
    cdef float half = 0.5, zero = 0  # Cython writes literals as doubles
    cdef float* places = track.places + first
    cdef float* strengths = track.strengths + first
    cdef float before, low, high, after, peak, normal, place
    cdef const float* at
    cdef Py_ssize_t along = frame.along, across = frame.across
    cdef float least_row = 2, last_row = frame.breadth - 4
    cdef int i, k
    cdef bint is_high
    for i in range(CHUNK):
        expected[i] = start + i * slope
        rows[i] = <int>min(max(expected[i], least_row), last_row)
    for i in range(CHUNK):
        at = frame.pixels + min(max(first + i, 1), frame.length - 2) * along + <int>rows[i] * across
        for k in range(6):
            column[k][i] = at[(k - 2) * across]
        at += across * (expected[i] - rows[i] > half)
        sideways[i] = at[along] - at[-along]
    for i in range(CHUNK):
        before, low = sign * (column[2][i] - column[0][i]), sign * (column[3][i] - column[1][i])
        high, after = sign * (column[4][i] - column[2][i]), sign * (column[5][i] - column[3][i])
        is_high = high > low
        peak, before, after = max(low, high), low if is_high else before, after if is_high else high
        place = rows[i] + is_high + half * (after - before) / ((peak - before) + (peak - after))
        normal = peak - slope * sign * sideways[i]
        peak = half * peak if (
            (peak >= max(before, after))
            & (fabsf(place - expected[i]) <= near)
            & (fabsf(sign * sideways[i] + slope * peak) <= aligned * normal)
            & (normal > weakest)
        ) else zero
        places[i], strengths[i] = place if peak > zero else zero, peak


cdef inline void count_point(Track* track, int u, double weight) noexcept nogil:
    cdef double along = weight * (u - track.origin)
    track.sums.n += weight
    track.sums.u += along
    track.sums.v += weight * track.places[u]
    track.sums.uu += along * (u - track.origin)
    track.sums.uv += along * track.places[u]
    track.sums.vv += weight * track.places[u] * track.places[u]
    track.sums.strength += weight * track.strengths[u]


cdef inline void refit(Track* track) noexcept nogil:
    cdef const Sums* sums = &track.sums
    track.slope = (sums.n * sums.uv - sums.u * sums.v) / (sums.n * sums.uu - sums.u * sums.u)
    track.level = (sums.v - track.slope * sums.u) / sums.n


cdef inline bint is_taken(const Track* track, const Claims* claims, int u) noexcept nogil:
    cdef int scale = <int>track.source.scale
    cdef Py_ssize_t v = <int>(track.places[u] + <float>0.5)
    cdef double x, y
    if scale == 1:
        return track.facing & claims.bits[
            <Py_ssize_t>u * claims.width + v if track.is_steep else v * claims.width + u
        ]
    in_image(track, u, track.places[u], &x, &y)
    return is_claimed(claims, x, y, track.facing, 2 * scale - 2)


cdef inline int walk(
    Track* track, const Claims* claims, int end, int step, int most
) noexcept nogil:
    """Follow the edge on from the u of one end, and return the new end.

    The line is fitted again as it goes, but not within the first `most` pixels, the seed's own.
    """
    cdef Frame frame = frame_of(track)
    cdef int u = end, start = end, reached = end
    cdef int run = RESUMED
    cdef int border = frame.length - 2 if step > 0 else 1
    cdef int longest_gap = min(LONGEST_GAP, track.longest_gap) * (1 + track.is_faint)
    cdef bint alive = True
    cdef int _
    while alive:
        probe(track, &frame, u + 1 if step > 0 else u - CHUNK)
        for _ in range(CHUNK):
            alive &= ((border - u) * step > 0) & ((u - reached) * step - run <= longest_gap)
            u += step
            run = (run + 1) * (track.strengths[u] > 0)
            reached = u if alive & (run >= RESUMED) else reached
        while end != reached:
            if track.strengths[end + step] and is_taken(track, claims, end + step):
                return end
            end += step
            count_point(track, end, track.strengths[end] > 0)
        if alive and (end - start) * step > max(most, RESUMED):
            refit(track)
    return end


cdef bint grow(Track* track, const Seed* seed, const Claims* claims) noexcept nogil:
    """Return whether the seed is free, and has an edge."""
    track.is_steep = fabsf(seed.normal_x) > fabsf(seed.normal_y)
    cdef float normal_u = seed.normal_y if track.is_steep else seed.normal_x
    cdef float normal_v = seed.normal_x if track.is_steep else seed.normal_y
    cdef double u = seed.y if track.is_steep else seed.x
    track.sign, track.slope = 1 if normal_v > 0 else -1, -normal_u / normal_v
    track.facing, track.origin = facing(seed.normal_x, seed.normal_y), <int>(u + 0.5)
    track.level = (seed.x if track.is_steep else seed.y) + track.slope * (track.origin - u)
    track.sums = Sums(0, 0, 0, 0, 0, 0, 0)
    track.is_faint = seed.strength < FAINT * track.source.noise
    track.places[track.origin] = track.level
    if is_taken(track, claims, track.origin):
        return False
    track.last = walk(track, claims, track.origin - 1, 1, seed.length)
    track.first = walk(track, claims, track.origin, -1, seed.length // 2)
    if track.sums.n < RESUMED:
        return False
    refit(track)
    if track.origin - track.first > seed.length:  # the line is now known far better
        track.last = walk(track, claims, track.last, 1, 0)
        refit(track)
    return True


cdef int count_along(Track* track, int first) noexcept nogil:
    """Return how many edge points lie on the track's line, in the chunk from this u."""
    cdef Frame frame = frame_of(track)
    cdef int count = 0
    cdef int u
    if -CHUNK < first < frame.length:
        probe(track, &frame, first)
        for u in range(first, first + CHUNK):
            count += track.strengths[u] > 0
    return count


cdef void follow_beside(const Track* track, double shift, Track* other) noexcept nogil:
    """Record the opposite edge that runs about `shift` along v from a track, over the same u."""
    cdef Frame frame = frame_of(track)
    cdef double apart = 0, strength = 0
    cdef int u = track.first
    cdef int count = 0
    cdef bint has_both
    other.is_steep, other.sign = track.is_steep, -track.sign
    other.facing = track.facing << 4 | track.facing >> 4
    other.origin, other.first, other.last = track.origin, track.first, track.last
    other.level, other.slope = track.level + shift, track.slope
    while u <= track.last:
        probe(other, &frame, u)
        u += CHUNK
    for u in range(track.first, track.last + 1):
        has_both = (track.strengths[u] > 0) & (other.strengths[u] > 0)
        count += has_both
        apart += has_both * (other.places[u] - track.places[u])
        strength += has_both * other.strengths[u]
    other.sums = Sums(count, 0, 0, 0, 0, 0, strength)
    apart /= max(count, 1)
    other.level = track.level + apart
    for u in range(track.first, track.last + 1):  # so that it is claimed where it was missed too
        if track.strengths[u] and not other.strengths[u]:
            other.places[u] = min(max(track.places[u] + apart, 0), frame.breadth - 1)


cdef double squared_misfit(const Track* track) noexcept nogil:
    """Return the mean square of the residuals along v."""
    cdef const Sums* sums = &track.sums
    return max(sums.vv - track.level * sums.v - track.slope * sums.uv, 0) / sums.n


cdef int trim_end(Track* track, int u, int step, double limit) noexcept nogil:
    while not track.strengths[u] or (
        track.sums.n > RESUMED and fabs(track.places[u] - line_at(track, u)) > limit
    ):
        if track.strengths[u]:
            count_point(track, u, -1)
        u += step
    return u


cdef void trim(Track* track) noexcept nogil:
    """Drop the points at each end that have begun to turn a corner or follow a fillet."""
    cdef double limit = max(STRAY_DEVIATIONS * sqrt(squared_misfit(track)), STRAY_PIXELS)
    track.first = trim_end(track, track.first, 1, limit)
    track.last = trim_end(track, track.last, -1, limit)
    refit(track)


cdef inline float strength_on_line(const Track* track, const Frame* frame, int u) noexcept nogil:
    """Return the gradient square to the line, up to a factor; NaN where it is masked."""
    cdef double v = line_at(track, u)
    cdef const float* at = frame.pixels + u * frame.along + <int>v * frame.across
    cdef const float* far = at + frame.across
    cdef float low = rise(frame, at) - track.slope * (at[frame.along] - at[-frame.along])
    cdef float high = rise(frame, far) - track.slope * (far[frame.along] - far[-frame.along])
    return track.sign * (low + (v - <int>v) * (high - low))


cdef double end_of(const Track* track, int step) noexcept nogil:
    """Return the u at which the edge has fallen to half its strength, as at a square corner."""
    cdef Frame frame = frame_of(track)
    cdef int end = track.last if step > 0 else track.first
    cdef int u = end - step * min(CORNER // 2, (track.last - track.first) // 2)
    cdef float half, here, there
    if not is_inside(&frame, u, line_at(track, u)):
        return end
    here = strength_on_line(track, &frame, u)
    half = here / 2
    while (u - end) * step < CORNER and is_inside(&frame, u + step, line_at(track, u + step)):
        there = strength_on_line(track, &frame, u + step)
        if there < half < here:
            return u + step * (here - half) / (here - there)
        u, here = u + step, there
    return end + 0.5 * step
