"""Grow a level's seeds, and keep the tracks that are straight and that chance does not explain."""

from libc.math cimport fabs, log, sqrt
from libc.stdlib cimport free

from fastfit._core.base.lists cimport allocate, append
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.image.segments.bends cimport is_arc
from fastfit._core.image.segments.claims cimport CURVED, claim, with_neighbours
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
from fastfit._core.image.segments.levels cimport SHARED_PIXELS, SPOTS, is_step
from fastfit._core.image.segments.seeds cimport Seed, find_seeds
from fastfit._core.image.segments.strokes cimport other_side, usual_brightness
from fastfit._kernels.pixel_table cimport Edge

# The rms misfit, in pixels, of points that fall anywhere within a pixel of the line.
cdef double CHANCE_MISFIT = 0.6
# A smaller misfit than this, in pixels, adds no evidence. It keeps a perfect edge's score finite.
cdef double LEAST_MISFIT = 0.03
# The gradient that a scene's own texture reaches everywhere, as a share of the image's range. The
# chance of a greater one falls about as its square.
cdef double TEXTURE_GRADIENT = 0.01
# In a noisy image the common gradient is instead this many standard deviations of the noise.
cdef double NOISES = 3
# The least product of a seed's length, in pixels, and its gradient over the common one. Weaker
# seeds take time and seldom grow into a segment.
cdef double LEAST_SEED = 28
# Beside an edge, an opposite one under this share of its strength is the halo of sharpening.
cdef double HALO = 0.4
# A smoothed edge has done all but 2% of its rise within this many pixels of its level.
cdef float FLANK = 3


cdef inline double common_gradient(const Level* level) noexcept nogil:
    return max(TEXTURE_GRADIENT, NOISES * level.noise)


cdef inline bint is_promising(const Seed* seed, const Level* level) noexcept nogil:
    """A pre-test: short, weak seeds are many, and seldom the only ones on a line."""
    return level.scale > 1 or seed.length * seed.strength > LEAST_SEED * common_gradient(level)


cdef double evidence(const Track* track) noexcept nogil:
    """Return minus the log of the NFA: how rarely texture or noise gives so long, strong and
    straight a track, less the log of the number of places where it could start.
    """
    cdef const Level* level = track.source
    cdef double secant = sqrt(1 + track.slope ** 2)
    cdef double strength = track.sums.strength / track.sums.n * secant
    cdef double misfit = max(sqrt(squared_misfit(track)) / secant, LEAST_MISFIT)
    cdef double chance = misfit / CHANCE_MISFIT * (common_gradient(level) / strength) ** 2
    cdef double pixels = <double>level.plane.width * level.plane.height * level.scale ** 2
    return -track.sums.n * secant / SHARED_PIXELS * log(chance) - log(pixels)


cdef bint is_sharp(const Track* track) noexcept nogil:
    cdef float secant = sqrt(1 + track.slope ** 2)
    cdef float normal_v = track.sign / secant, normal_u = -track.slope * normal_v
    cdef float strength = track.sums.strength / track.sums.n * secant
    cdef Edge spots[SPOTS]
    cdef float u
    cdef int i
    for i in range(SPOTS):
        u = track.first + (track.last - track.first) * (2 * i + 1) // (2 * SPOTS)
        spots[i] = Edge(u, line_at(track, u), normal_u, normal_v, strength, 0)
        if track.is_steep:
            spots[i] = Edge(spots[i].y, u, normal_v, normal_u, strength, 0)
    return is_step(track.source, spots)


cdef void claim_track(const Track* track, int shift, Claims* claims) noexcept nogil:
    """`shift` is CURVED for an arc, and 0 for a line. Only arcs at full size are claimed."""
    cdef int scale = <int>track.source.scale
    cdef Py_ssize_t at, width = claims.width
    cdef double x, y, v
    cdef int u, k
    if scale == 1:
        for u in range(track.first, track.last + 1):
            k = <int>(track.places[u] + <float>0.5)  # 0 in a gap
            at = u * width + k if track.is_steep else k * width + u
            claims.bits[at] |= with_neighbours(track.facing) << shift
        return
    for u in range(track.first, track.last + 1 if not shift else 0):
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


cdef int keep(const Track* track, const Track* other, double score, Pieces* pieces) except -1 nogil:
    """Given a stroke's other side, keep the middle."""
    cdef Piece* piece = <Piece*>append(&pieces.all, sizeof(Piece))
    cdef bint is_forward = (track.sign > 0) != track.is_steep
    cdef double shift = 0 if other == NULL else (other.level - track.level) / 2
    cdef Point* point
    cdef double end, v
    cdef int u, k
    piece.first, piece.following, piece.leader = pieces.points.count, -1, pieces.all.count - 1
    for u in range(track.first, track.last + 1):
        if track.strengths[u] and (other == NULL or other.strengths[u]):
            point = <Point*>append(&pieces.points, sizeof(Point))
            v = track.places[u] if other == NULL else (track.places[u] + other.places[u]) / 2
            in_image(track, u, v, &point.x, &point.y)
    for k in range(2):
        end = end_of(track, 1 if k == is_forward else -1)
        in_image(track, end, line_at(track, end) + shift, &piece.ends[k].x, &piece.ends[k].y)
    piece.count, piece.scale = pieces.points.count - piece.first, track.source.scale
    piece.contrast, piece.score, piece.is_stroke = contrast_of(track), score, other != NULL
    if shift * track.sign < 0:
        piece.contrast = -piece.contrast
    return 0


cdef int try_seed(
    Track* tracks, const Seed* seed, float background, Claims* claims, Pieces* pieces
) except -1 nogil:
    """`tracks` is room for one, and for one on each side of it."""
    cdef Track* track = &tracks[0]
    cdef const Track* other = NULL
    cdef double score, ratio
    if not (is_promising(seed, track.source) and grow(track, seed, claims)):
        return 0
    cdef bint is_curved = is_arc(track, tracks + 1)
    trim(track)
    score = evidence(track)
    if not (score > 0 and is_sharp(track)):
        return 0
    # Were an arc claimed as a line is, the rest of its curve would come in short straight bits.
    claim_track(track, CURVED if is_curved else 0, claims)
    if is_curved:
        return 0
    if track.source.scale == 1:
        other = other_side(track, tracks + 1, background)
    if other != NULL:
        ratio = other.sums.strength / other.sums.n * track.sums.n / track.sums.strength
        if ratio * HALO > 1:
            return 0
        claim_track(other, 0, claims)
        if ratio < HALO:
            other = NULL
    return keep(track, other, score, pieces)


cdef int find_pieces(const Level* level, Claims* claims, void* context) except -1 nogil:
    cdef Pieces* pieces = <Pieces*>context
    cdef Py_ssize_t longest = max(level.plane.width, level.plane.height) + 4 * CHUNK
    cdef float background = usual_brightness(&level.plane)
    cdef Track tracks[3]
    cdef Py_ssize_t i
    find_seeds(level, &pieces.seeds)
    cdef float* room = <float*>allocate(6 * longest * sizeof(float))
    for i in range(3):
        tracks[i].source, tracks[i].longest_gap = level, <int>(pieces.longest_gap / level.scale)
        tracks[i].places = room + 2 * i * longest + 2 * CHUNK
        tracks[i].strengths = tracks[i].places + longest
    try:
        for i in range(pieces.seeds.count):
            try_seed(tracks, <Seed*>pieces.seeds.items + i, background, claims, pieces)
            if i % 1024 == 0:
                check_interrupt()
    finally:
        free(room)
    return 0
