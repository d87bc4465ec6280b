# Calipers are short scans across an expected edge. The caller says where each stands, and the
# kernels `probe`, `sample_profiles` and `pick_edges` find its edge; pixel_table.pxd has the fields.
from libc.math cimport floor, log

from fastfit._kernels.pixel_table cimport MOST_REACH, Calipers, Plane

cdef double CALIPER_SPACING
cdef double SMOOTHING


cdef inline void set_origin(
    Calipers* calipers, const Plane* plane, double least_x, double least_y
) noexcept nogil:
    """Choose the pixel from which places count, for calipers that stand no farther up or left."""
    calipers.left = <int>max(0.0, min(floor(least_x) - 2 * MOST_REACH, plane.width - 2.0))
    calipers.top = <int>max(0.0, min(floor(least_y) - 2 * MOST_REACH, plane.height - 2.0))


cdef inline double squared_width(double sharpness) noexcept nogil:
    """Return the variance of a Gaussian peak that falls by this much a pixel to each side."""
    return -0.5 / log(1 - max(0.01, min(sharpness, 1.9)) / 2)
