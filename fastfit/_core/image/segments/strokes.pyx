"""Tell a thin drawn line from a step. Its two edges are only where the smoothing puts them."""

from libc.math cimport fabs, sqrt

from fastfit._core.base.selection cimport quantile
from fastfit._core.image.pixels.source cimport scatter
from fastfit._core.image.segments.growth cimport follow_beside, line_at

cdef enum:
    SAMPLES = 64  # pixels, whose median is taken as the background

# Smoothing puts the two edges of the thinnest line 2.3 pixels apart, so the other is sought here.
cdef double USUALLY_APART = 2.5
# The distance, in pixels, between the edges of a line about 2 pixels wide. Wider ones are steps.
cdef double FARTHEST_APART = 3.3
# The share of a track that its other side must run along. With less, it belongs to something else.
cdef double BESIDE = 0.5
# A pre-test: the other side is sought only if the image, just beyond the track, slopes the other
# way by this share of the track's gradient.
cdef double FALLS_BACK = 0.1


cdef float usual_brightness(const Plane* plane) noexcept nogil:
    cdef double values[SAMPLES]
    cdef int known = 0
    cdef int i, x, y
    for i in range(SAMPLES):
        scatter(i, plane.width, plane.height, &x, &y)
        values[known] = plane.pixels[<Py_ssize_t>y * plane.stride + x]
        known += values[known] == values[known]
    return quantile(values, known, 0.5)


cdef float mean_beside(const Track* track, double shift) noexcept nogil:
    """Return the brightness at this distance along v, from a few places along the track."""
    cdef const Plane* plane = &track.source.plane
    cdef int breadth = plane.width if track.is_steep else plane.height
    cdef float summed = 0
    cdef Py_ssize_t u, v
    cdef int quarter
    for quarter in range(1, 4):
        u = track.first + (track.last - track.first) * quarter // 4
        v = min(max(<int>(line_at(track, u) + shift + 0.5), 0), breadth - 1)
        summed += plane.pixels[u * plane.stride + v if track.is_steep else v * plane.stride + u]
    return summed / 3


cdef const Track* other_side(const Track* track, Track* sides, float background) noexcept nogil:
    """Return the opposite edge that runs close beside a track, in one of two `sides`; or NULL.

    In hatching there is one on each side, and the stroke is what differs more from the background.
    """
    cdef double secant = sqrt(1 + track.slope ** 2)
    cdef double least = FALLS_BACK * track.sums.strength / track.sums.n
    cdef const Track* best = NULL
    cdef double shift, middle, boldest = -1
    cdef int side
    for side in range(2):
        shift = (2 * side - 1) * USUALLY_APART * secant
        middle = mean_beside(track, shift / 2)
        if (middle - mean_beside(track, 1.3 * shift)) * shift * track.sign > least * fabs(shift):
            follow_beside(track, shift, &sides[side])
            if (
                sides[side].sums.n > BESIDE * track.sums.n
                and fabs(sides[side].level - track.level) < FARTHEST_APART * secant
                and fabs(middle - background) > boldest
            ):
                best, boldest = &sides[side], fabs(middle - background)
    return best
