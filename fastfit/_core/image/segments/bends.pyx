"""Tell a stretch of a curve from a straight edge."""

from libc.math cimport fabs

from fastfit._core.image.segments.growth cimport CHUNK, count_along, line_at, squared_misfit

# The most that a straight edge may turn from end to end, in radians. Lenses bend lines less.
cdef double MOST_TURN = 0.06
# The share of a track's squared misfit that a parabola must explain. With less, it is just rough.
cdef double ARC_SHARE = 0.5
# A bulge is the distance, in pixels, from a track's middle to its chord. A plain one marks an arc
# by itself. A slight one does so only if the edge runs on along the parabola past an end.
cdef double PLAIN_BULGE = 0.6
cdef double SLIGHT_BULGE = 0.15
cdef double BULGE_VARIANCE = 4.0 / 45  # of a parabola of height 1 about its mean


cdef bint runs_on(
    const Track* track, double middle, double bend, int step, Track* spare
) noexcept nogil:
    """Look past one end for the edge, along a tangent to line + bend (u - middle)^2."""
    cdef int skipped = (track.last - track.first) // 4
    cdef int first = track.last + 1 + skipped if step > 0 else track.first - skipped - CHUNK
    cdef int origin = first + CHUNK // 2 - step * (CHUNK // 4)
    cdef double along = origin - middle, spread = (track.last - track.first) ** 2 / 12.0
    spare.is_steep, spare.sign, spare.origin = track.is_steep, track.sign, origin
    spare.level = line_at(track, origin) + bend * (along ** 2 - spread)
    spare.slope = track.slope + 2 * bend * along
    return count_along(spare, first) >= CHUNK // 2


cdef bint is_arc(const Track* track, Track* spare) noexcept nogil:
    cdef double mean = track.sums.u / track.sums.n
    cdef double spread = track.sums.uu / track.sums.n - mean * mean
    cdef double middle = track.origin + mean, length = track.last - track.first
    cdef double misfit = squared_misfit(track)
    cdef double products = 0, squares = 0
    cdef double bow, bend, bulge
    cdef int u
    if misfit < BULGE_VARIANCE * max(SLIGHT_BULGE, MOST_TURN * length / 8) ** 2:
        return False
    for u in range(track.first, track.last + 1):
        bow = ((u - middle) ** 2 - spread) * (track.strengths[u] > 0)
        products += bow * (track.places[u] - line_at(track, u))
        squares += bow * bow
    bend = products / squares
    bulge = fabs(bend) * length * length / 4
    if not (8 * bulge > MOST_TURN * length and bend * products > ARC_SHARE * misfit * track.sums.n):
        return False
    return bulge > PLAIN_BULGE or (
        runs_on(track, middle, bend, 1, spare) or runs_on(track, middle, bend, -1, spare)
    )
