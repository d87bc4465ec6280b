# What the rounding of stored coordinates can hide.
from libc.float cimport DBL_EPSILON
from libc.math cimport fabs, sqrt

from fastfit._core.base.types cimport Points
from fastfit._core.data.points cimport precision
from fastfit._core.solve.moments cimport Moments
from fastfit._kernels.point_table cimport Axes, X, Y


cdef enum:
    ROUNDINGS = 16  # of a coordinate, by which summing could stretch a perfectly round cloud


cdef struct Precision:  # the relative error of a stored coordinate
    double x, y


cdef inline Precision precision_of(const Points* points) noexcept nogil:
    return Precision(precision(&points.values[X]), precision(&points.values[Y]))


cdef inline bint is_collinear(
    const Moments* moments, const Axes* axes, Precision relative
) noexcept nogil:
    """Whether rounding alone could scatter the points so far across their main axis."""
    cdef double per_x = 0.5 * relative.x * fabs(axes.along_y)
    cdef double per_y = 0.5 * relative.y * axes.along_x
    cdef double at_centroid = (
        per_x * fabs(moments.origin_x + moments.mean_x)
        + per_y * fabs(moments.origin_y + moments.mean_y)
    )
    cdef double per_size = 2 * (per_x * axes.along_x + per_y * fabs(axes.along_y))
    cdef double near = moments.weight * at_centroid * at_centroid
    cdef double far = axes.major * per_size * per_size
    return axes.minor <= 2 * (near + far) and axes.minor <= near + far + 2 * sqrt(near * far)


cdef inline bint is_rounding_gap(double gap, double spread, double distance) noexcept nogil:
    """Whether rounding alone could make one sum of squares, `spread`, exceed another by `gap`.

    `distance` is the points' from the origin, in their standard deviations.
    """
    return gap <= DBL_EPSILON * spread * (<double>ROUNDINGS + distance) * 4
