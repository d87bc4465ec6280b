# The terms of the fits of form (minimum zone, enclosing and inscribed).
#
# A gauge is a family of concentric circles or parallel lines. A point's height is its signed
# distance from the member through the origin, and a zone is the range of the points' heights.
from libc.float cimport DBL_MIN
from libc.math cimport sqrt

from fastfit._core.base.types cimport Fit, Points
from fastfit._core.data.points cimport Buffer
from fastfit._kernels.extreme_table cimport Extremes, Gauge, Probe, Spot
from fastfit._kernels.point_table cimport Block

cdef extern from *:
    # The rounding of a height, in a frame where the points lie within 1 of the origin.
    const double HEIGHT_ROUNDING "2e-15"

cdef enum:
    # Points that a fit may collect. An outline needs a dozen and a filled cloud a few dozen.
    MOST_CONTACTS = 256


cdef struct Survey:  # the points, in a frame about the middle of their bounding box
    const Points* points
    Points converted  # what `points` refers to if they fit in one block
    Block block
    Buffer buffer
    Probe probe
    double unit  # of the frame: a power of two
    bint is_wide  # the box is no taller than it is wide
    Extremes found  # by the latest gauge


cdef struct Contacts:  # the points that have been highest or lowest for some gauge so far
    int count
    Spot at[MOST_CONTACTS]


cdef struct Range:  # of heights
    double low, high


cdef int start_survey(const Points* points, int needed, Survey* survey, Fit* fit) except -1 nogil
cdef int apply_gauge(Survey* survey, Gauge gauge) except -1 nogil
cdef int seed_contacts(Survey* survey, Contacts* contacts) except -1 nogil
cdef bint add_contact(Contacts* contacts, Spot point) noexcept nogil
cdef Range range_of(Gauge gauge, const Spot* points, int count) noexcept nogil
cdef bint add_outsiders(const Survey* survey, Contacts* contacts) noexcept nogil
cdef int finish_survey(Survey* survey, double share, Fit* fit) except -1 nogil


cdef inline Spot minus(Spot a, Spot b) noexcept nogil:
    return Spot(a.x - b.x, a.y - b.y)


cdef inline Spot midpoint(Spot a, Spot b) noexcept nogil:
    return Spot(0.5 * (a.x + b.x), 0.5 * (a.y + b.y))


cdef inline double dot(Spot a, Spot b) noexcept nogil:
    return a.x * b.x + a.y * b.y


cdef inline double cross(Spot a, Spot b) noexcept nogil:
    return a.x * b.y - a.y * b.x


cdef inline double norm(Spot a) noexcept nogil:
    return sqrt(dot(a, a))


cdef inline double squared_distance(Spot a, Spot b) noexcept nogil:
    return dot(minus(a, b), minus(a, b))


cdef inline Gauge about(Spot center) noexcept nogil:
    return Gauge(center.x, center.y, 1)


cdef inline Gauge along(Spot edge) noexcept nogil:
    """Return the lines parallel to an edge. Heights rise to its right."""
    cdef double length = norm(edge)
    return Gauge(-edge.y / length, edge.x / length, 0)


cdef inline double height(Gauge gauge, Spot point) noexcept nogil:
    """Return how much farther a point is from the gauge's centre c than the origin is.

    |p - c| - |c| = (|p|^2 - 2 c . p) / (|p - c| + |c|), which does not cancel however far c is.
    """
    cdef Spot pull = Spot(gauge.x, gauge.y)
    cdef Spot offset = Spot(gauge.w * point.x - gauge.x, gauge.w * point.y - gauge.y)
    return dot(point, minus(offset, pull)) / (norm(offset) + norm(pull) + DBL_MIN)


cdef inline Range found_range(const Survey* survey) noexcept nogil:
    cdef Gauge gauge = survey.probe.gauge
    return Range(height(gauge, survey.found.nearest), height(gauge, survey.found.farthest))
