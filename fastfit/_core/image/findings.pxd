# What passes between the stages of a detector.
from libc.math cimport fabs, sqrt
from libc.stdint cimport uint64_t

from fastfit._kernels.pixel_table cimport Outline
from fastfit._kernels.point_table cimport Model

cdef enum:
    SECTORS = 64  # of an outline: one bit each
    MOST_ANCHORS = 6


cdef struct Facet:
    double x, y
    double normal_x, normal_y  # a unit vector, uphill


cdef struct Seed:
    # A guess at a circle, in the pixels of one level.
    Outline outline
    float polarity  # +1 if the image brightens outward
    float strength  # of its edge
    float turn  # the angle that its evidence spans
    bint anchors_fix_it  # or else it is known all round, to within the error
    float error
    int anchors  # points of that evidence
    double anchor_x[MOST_ANCHORS]
    double anchor_y[MOST_ANCHORS]


cdef struct Finding:
    Outline outline  # in the pixels of the image
    int level  # the finest that showed it
    float polarity  # 0 for the middle of a ring
    float strength, width  # of its edge, on that level
    float blur  # that width in the image's pixels
    float misfit  # the rms distance of its edge from its outline, once measured
    float score  # -log of the number of circles as good that chance would give
    float support  # the share of its visible part that was seen
    float visible  # the share that lies in the image
    float needed  # the least support that it may have
    uint64_t seen  # sectors
    int fit  # its index among the measurements, or -1


cdef inline Outline rescaled(Outline outline, double factor) noexcept nogil:
    outline.x *= factor
    outline.y *= factor
    outline.radius *= factor
    return outline


cdef inline double ovality(const Outline* outline) noexcept nogil:
    return sqrt(outline.oval_cos * outline.oval_cos + outline.oval_sin * outline.oval_sin)


cdef inline double mean_radius(const Outline* outline) noexcept nogil:
    """Return the mean of the two semi-axes."""
    cdef double oval = 2 * ovality(outline)
    return outline.radius * (1 / sqrt(1 - oval) + 1 / sqrt(1 + oval)) / 2


cdef inline void place_at(Outline* outline, const Model* circle) noexcept nogil:
    """Give the outline a circle's centre, and its radius as the mean."""
    outline.x, outline.y = circle.x, circle.y
    outline.radius *= circle.level / mean_radius(outline)


cdef inline double distance_outside(const Outline* outline, double x, double y) noexcept nogil:
    cdef double dx = x - outline.x
    cdef double dy = y - outline.y
    cdef double bulge = outline.oval_cos * (dx * dx - dy * dy) + outline.oval_sin * 2 * dx * dy
    return sqrt(dx * dx + dy * dy - 2 * bulge) - outline.radius


cdef inline int facing_circle(
    const Facet* a, const Facet* b, double least_opening, double most_skew, Model* circle
) noexcept nogil:
    """Find the circle to which both are tangent; return its polarity, or 0 if there is none.

    On a circle the chord is the radius times the difference of the normals. The opening is the
    square of that difference, and the skew the tangent of its angle to the chord.
    """
    cdef double turn_x = b.normal_x - a.normal_x
    cdef double turn_y = b.normal_y - a.normal_y
    cdef double opening = turn_x * turn_x + turn_y * turn_y
    cdef double chord = (b.x - a.x) * turn_x + (b.y - a.y) * turn_y
    cdef double skew = (b.x - a.x) * turn_y - (b.y - a.y) * turn_x
    if not (opening > least_opening) & (fabs(skew) < most_skew * fabs(chord)):
        return 0
    circle.x = (a.x + b.x - chord / opening * (a.normal_x + b.normal_x)) / 2
    circle.y = (a.y + b.y - chord / opening * (a.normal_y + b.normal_y)) / 2
    circle.level = fabs(chord) / opening
    return 1 if chord > 0 else -1


cdef inline int count_sectors(uint64_t bits) noexcept nogil:
    cdef int count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count
