from fastfit._kernels.pixel_table cimport Outline

cdef enum:
    MOST_ANCHORS = 11  # around a loop. No polygon's corners match so many.


cdef struct Facet:
    double x, y
    double normal_x, normal_y  # a unit vector, uphill


cdef struct Seed:
    # A guess at a circle or an ellipse, in the pixels of one level.
    Outline outline
    float polarity  # +1 if the image brightens outward
    float strength  # of its edge
    float length  # of the edge that suggested it
    int count  # of the points of that edge that fix it
    float error  # of its radius, if instead it is known all round; else 0
    Facet anchors[MOST_ANCHORS]


cdef bint fit_anchors(Seed* seed, double lever, double tolerance) noexcept nogil
