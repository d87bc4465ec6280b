# What the ellipse kernels take and give.
#
# An ellipse's Model has its centre in (x, y), the direction of its longer axis in the normal, and
# its semi-axes in level and minor.
from libc.math cimport sqrt

from fastfit._kernels.point_table cimport Block, Model, PlaceKernel, ResidualKernel

cdef enum:
    TERMS = 5  # the coefficients of a conic that are fitted
    PRODUCTS = 15  # of two terms: the upper triangle, by rows


cdef struct Frame:
    # The points' principal axes, in which they have a mean of zero and variances of one.
    double origin_x, origin_y, mean_x, mean_y  # the centroid is origin + mean
    double along_x, along_y
    double unit  # the standard deviation along the longer axis
    double stretch  # that over the one along the shorter


cdef struct Conic:  # in a Frame (u, v): uu + vv + p (uu - vv) + r 2uv + d u + e v + f = 0
    double p, r, d, e, f


cdef struct ConicEllipse:
    Frame frame
    Conic conic
    Model model  # on the frame's axes and in its unit, but not stretched
    double depth  # minus the conic's value at the centre


cdef struct ConicMoments:  # weighted sums of u^3, u^2 v, ... and of u^4, u^3 v, ...
    double third[4]
    double fourth[5]


cdef struct ConicSums:  # of the distances, by the conic's terms, as Newton's method takes them
    double squares
    double information[PRODUCTS]
    double gradient[TERMS]
    double hessian[PRODUCTS]


cdef struct EllipseKernels:
    void (*moments)(const Block*, const Frame*, ConicMoments*) noexcept nogil
    void (*information)(const Block*, const ConicEllipse*, ConicSums*) noexcept nogil
    void (*derivatives)(const Block*, const ConicEllipse*, ConicSums*) noexcept nogil
    ResidualKernel residuals
    ResidualKernel rough_residuals
    PlaceKernel places


cdef inline double mean_radius(const Model* ellipse) noexcept nogil:
    """Return the perimeter over 2 pi, to 0.04% (Ramanujan)."""
    cdef double ratio = (ellipse.level - ellipse.minor) / (ellipse.level + ellipse.minor)
    cdef double h = 3 * ratio * ratio
    return 0.5 * (ellipse.level + ellipse.minor) * (1 + h / (10 + sqrt(4 - h)))
