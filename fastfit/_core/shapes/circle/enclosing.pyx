"""The least circle that holds the points, by Elzinga and Hearn's exchange.

Two or three points fix it. The farthest point outside always belongs to the next such set.
"""

from libc.math cimport INFINITY

from fastfit._core.base.types cimport Status
from fastfit._core.solve.extremes cimport (
    HEIGHT_ROUNDING,
    MOST_CONTACTS,
    about,
    apply_gauge,
    cross,
    dot,
    midpoint,
    minus,
    squared_distance,
)
from fastfit._kernels.extreme_table cimport Spot


cdef struct Disc:
    Spot center
    double squared_radius
    Spot rim[3]  # the points that fix it, and any spare that lies inside


cdef inline Spot least_center(Spot a, Spot b, Spot c) noexcept nogil:
    """Return the centre of the least circle that holds three points and has `a` on its rim."""
    cdef Spot to_b = minus(b, a), to_c = minus(c, a)
    cdef double bb = dot(to_b, to_b), cc = dot(to_c, to_c), bc = dot(to_b, to_c)
    cdef double share
    if bc >= min(bb, cc):  # the angle at the nearer point is not acute
        return midpoint(a, b if bb > cc else c)
    share = 0.5 / cross(to_b, to_c)
    return Spot(
        a.x + share * (bb * to_c.y - cc * to_b.y), a.y + share * (cc * to_b.x - bb * to_c.x)
    )


cdef inline void take_in(Disc* disc, Spot point) noexcept nogil:
    """Try the point with each two of the rim. Every try is judged by its reach to all four."""
    cdef double least = INFINITY
    cdef int dropped = 0
    cdef double reach
    cdef Spot center
    cdef int i
    for i in range(3):
        center = least_center(point, disc.rim[(i + 1) % 3], disc.rim[(i + 2) % 3])
        reach = max(
            squared_distance(center, point), squared_distance(center, disc.rim[0]),
            squared_distance(center, disc.rim[1]), squared_distance(center, disc.rim[2]),
        )
        if reach < least:
            least, dropped, disc.center = reach, i, center
    disc.squared_radius, disc.rim[dropped] = least, point


cdef int find_enclosing(Survey* survey) except -1 nogil:
    cdef Disc disc
    cdef Spot farthest
    cdef int _
    apply_gauge(survey, about(Spot(0, 0)))
    disc.rim[0] = disc.rim[1] = survey.found.farthest
    apply_gauge(survey, about(disc.rim[0]))
    disc.rim[2] = survey.found.farthest
    disc.center = midpoint(disc.rim[0], disc.rim[2])
    disc.squared_radius = max(
        squared_distance(disc.center, disc.rim[0]), squared_distance(disc.center, disc.rim[2])
    )
    for _ in range(MOST_CONTACTS):
        apply_gauge(survey, about(disc.center))
        farthest = survey.found.farthest
        if squared_distance(farthest, disc.center) <= disc.squared_radius * (1 + HEIGHT_ROUNDING):
            return Status.OK
        take_in(&disc, farthest)
    return Status.NOT_CONVERGED
