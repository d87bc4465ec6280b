# The principal axes of a scatter. With no branch, a loop of these compiles to vector code.
from libc.math cimport copysign, fabs, sqrt

from fastfit._kernels.point_table cimport Axes


cdef inline void find_axes(double xx, double slope, double rss, Axes* axes) noexcept nogil:
    """Solve Sxy k^2 + (Sxx - Syy) k - Sxy = 0 for a direction, in the form that does not cancel."""
    cdef double xy = slope * xx
    cdef double yy = rss + slope * xy
    cdef double half = 0.5 * (xx - yy)
    cdef double root = sqrt(half * half + xy * xy)
    cdef double longer = root + fabs(half)
    cdef double length
    axes.gap = 2 * root
    axes.major = 0.5 * (xx + yy) + root
    axes.minor = rss * (xx / axes.major)
    longer = 1 if longer == 0 else longer
    length = sqrt(longer * longer + xy * xy)
    cdef double turned = copysign(longer, xy + 0.0)
    axes.run = fabs(xy) if half < 0 else longer
    axes.rise = turned if half < 0 else xy
    axes.along_x = axes.run / length
    axes.along_y = axes.rise / length
