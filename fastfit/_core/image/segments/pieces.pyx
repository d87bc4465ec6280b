"""Grow a level's seeds, and keep the tracks that are straight and that chance does not explain."""

from libc.math cimport fabs, log, sqrt
from libc.stdlib cimport free

from fastfit._core.base.lists cimport allocate, append
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.image.pixels.pyramid cimport share_stronger
from fastfit._core.image.segments.claims cimport claim, with_neighbours
from fastfit._core.image.segments.growth cimport (
    CHUNK,
    Track,
    end_of,
    grow,
    in_image,
    line_at,
    squared_misfit,
    trim,
)
from fastfit._core.image.segments.levels cimport SHARED_PIXELS
from fastfit._core.image.segments.seeds cimport Seed, find_seeds

# A track is an arc if it turns by more radians than a lens bends a line, and if a parabola explains
# this share of its misfit.
cdef double TESTS = 1
cdef double LEAST_BULGE = 0.5
cdef double BULGE_VARIANCE = 4.0 / 45
cdef double A = 1
cdef double B = 1
cdef double C = 2
cdef double D = 0
cdef double MOST_TURN = 0.06
cdef double ARC_SHARE = 0.6
# The rms misfit, in pixels, of an edge that wanders as it likes within a track's band; and the least
# that earns credit.
cdef double CHANCE_MISFIT = 0.6
cdef double LEAST_MISFIT = 0.03
# A smoothed edge has done all but 2% of its rise within this many pixels of its level.
cdef float FLANK = 3


cdef bint is_arc(const Track* track) noexcept nogil:
    cdef double mean = track.sums.u / track.sums.n
    cdef double spread = track.sums.uu / track.sums.n - mean * mean
    cdef double products = 0, squares = 0, misfit = 0
    cdef double bow, residual, turn
    cdef int u
    if squared_misfit(track) < BULGE_VARIANCE * LEAST_BULGE ** 2:
        return False
    for u in range(track.first, track.last + 1):
        if track.strengths[u]:
            bow = (u - track.origin - mean) ** 2 - spread
            residual = track.places[u] - line_at(track, u)
            products += bow * residual
            squares += bow * bow
            misfit += residual * residual
    turn = 2 * fabs(products) / squares * (track.last - track.first) / (1 + track.slope ** 2)
    return turn > MOST_TURN and turn * (track.last - track.first) / 8 > LEAST_BULGE and products * products > ARC_SHARE * squares * misfit


cdef double evidence(const Track* track, double strength) noexcept nogil:
    """Return minus the log of the NFA: how rare so long, strong and straight a track is, less the
    log of the number of pairs of ends.
    """
    cdef const Level* level = track.source
    cdef double misfit = max(sqrt(squared_misfit(track)), LEAST_MISFIT)
    cdef double chance = misfit / CHANCE_MISFIT * (max(0.01 * A, D * level.weakest) / strength) ** 2
    cdef double length = track.sums.n * sqrt(1 + track.slope ** 2)
    cdef double pixels = <double>level.plane.width * level.plane.height * level.scale ** 2
    return -length / SHARED_PIXELS * log(chance) - TESTS * log(pixels)


cdef void claim_track(const Track* track, Claims* claims) noexcept nogil:
    cdef int scale = <int>track.source.scale
    cdef double x, y, v
    cdef int u, k
    if scale == 1:
        for u in range(track.first, track.last + 1):
            k = <int>(track.places[u] + <float>0.5)  # 0 in a gap
            claims.bits[
                <Py_ssize_t>u * claims.width + k if track.is_steep else <Py_ssize_t>k * claims.width + u
            ] |= with_neighbours(track.facing)
        return
    for u in range(track.first, track.last + 1):
        v = track.places[u] if track.strengths[u] else line_at(track, u)
        for k in range(scale):
            in_image(track, u + <double>k / scale, v, &x, &y)
            claim(claims, x, y, track.facing)


cdef float contrast_of(const Track* track) noexcept nogil:
    """Return the rise across the track, as far to each side as the image keeps rising."""
    cdef const Level* level = track.source
    cdef Py_ssize_t along = level.plane.stride if track.is_steep else 1
    cdef Py_ssize_t across = 1 if track.is_steep else level.plane.stride
    cdef int breadth = level.plane.width if track.is_steep else level.plane.height
    cdef const float* column
    cdef double summed = 0
    cdef int known = 0
    cdef int u = track.first + (track.last - track.first) // 8
    cdef int low, high
    while u <= track.last:  # four places are enough
        if track.strengths[u]:
            column = level.plane.pixels + u * along
            low = high = <int>(track.places[u] + 0.5)
            while low > max(track.places[u] - FLANK, 0) and (
                track.sign * (column[low * across] - column[(low - 1) * across]) > 0
            ):
                low -= 1
            while high < min(track.places[u] + FLANK, breadth - 1) and (
                track.sign * (column[(high + 1) * across] - column[high * across]) > 0
            ):
                high += 1
            summed += fabs(column[high * across] - column[low * across])
            known += 1
        u += (track.last - track.first) // 4 + 1 if track.strengths[u] else 1
    return summed / known


cdef int keep(const Track* track, double score, Pieces* pieces) except -1 nogil:
    cdef Piece* piece = <Piece*>append(&pieces.all, sizeof(Piece))
    cdef bint is_forward = (track.sign > 0) != track.is_steep
    cdef Point* point
    cdef double end
    cdef int u, k
    piece.first, piece.following, piece.leader = pieces.points.count, -1, pieces.all.count - 1
    for u in range(track.first, track.last + 1):
        if track.strengths[u]:
            point = <Point*>append(&pieces.points, sizeof(Point))
            in_image(track, u, track.places[u], &point.x, &point.y)
    for k in range(2):
        end = end_of(track, 1 if k == is_forward else -1)
        in_image(track, end, line_at(track, end), &piece.ends[k].x, &piece.ends[k].y)
    piece.count, piece.scale = pieces.points.count - piece.first, track.source.scale
    piece.contrast, piece.score = contrast_of(track), score
    return 0


cdef int try_seed(Track* track, const Seed* seed, Claims* claims, Pieces* pieces) except -1 nogil:
    cdef double score
    if not grow(track, seed, claims):
        return 0
    if is_arc(track):
        return 0
    trim(track)
    score = evidence(track, track.sums.strength / track.sums.n * sqrt(1 + track.slope ** 2))
    if not score > 0:
        return 0
    claim_track(track, claims)
    return keep(track, score, pieces)


cdef int find_pieces(const Level* level, Claims* claims, void* context) except -1 nogil:
    cdef Pieces* pieces = <Pieces*>context
    cdef Py_ssize_t longest = max(level.plane.width, level.plane.height) + 4 * CHUNK
    cdef Py_ssize_t i
    cdef Track track
    find_seeds(level, &pieces.seeds)
    cdef float* room = <float*>allocate(2 * longest * sizeof(float))
    track.source, track.places = level, room + 2 * CHUNK
    track.strengths = track.places + longest
    try:
        for i in range(pieces.seeds.count):
            try_seed(&track, <Seed*>pieces.seeds.items + i, claims, pieces)
            if i % 1024 == 0:
                check_interrupt()
    finally:
        free(room)
    return 0

#KNOBS
def knob(n, v):
    global A, B, C, D, LEAST_BULGE, TESTS, MOST_TURN, ARC_SHARE, CHANCE_MISFIT, LEAST_MISFIT, FLANK
    if n == 'TESTS':
        o = TESTS; TESTS = v; return o
    if n == 'MOST_TURN':
        o = MOST_TURN; MOST_TURN = v; return o
    if n == 'ARC_SHARE':
        o = ARC_SHARE; ARC_SHARE = v; return o
    if n == 'CHANCE_MISFIT':
        o = CHANCE_MISFIT; CHANCE_MISFIT = v; return o
    if n == 'LEAST_MISFIT':
        o = LEAST_MISFIT; LEAST_MISFIT = v; return o
    if n == 'FLANK':
        o = FLANK; FLANK = v; return o
    if n == 'A':
        o = A; A = v; return o
    if n == 'B':
        o = B; B = v; return o
    if n == 'C':
        o = C; C = v; return o
    if n == 'D':
        o = D; D = v; return o
    if n == 'LEAST_BULGE':
        o = LEAST_BULGE; LEAST_BULGE = v; return o
