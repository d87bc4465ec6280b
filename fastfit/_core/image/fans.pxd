from fastfit._core.image.findings cimport SECTORS
from fastfit._kernels.pixel_table cimport Fan, Outline, Sums


cdef void open_fan(Fan* fan, double rays) noexcept nogil
cdef bint invert_products(const double* products, int unknowns, double* inverse) noexcept nogil
cdef double step_outline(
    const Sums* sums, int unknowns, double stiffness, Outline* outline, double* inverse
) noexcept nogil
cdef double squared_width(double sharpness) noexcept nogil


cdef inline int entry(int row, int column) noexcept nogil:
    """Return a place in the lower triangle of a symmetric matrix."""
    return row * (row + 1) // 2 + column if column <= row else column * (column + 1) // 2 + row


cdef inline float total_weight(const Sums* sums) noexcept nogil:
    return sums.products[entry(2, 2)]


cdef inline int ray_of_sector(int rays, int sector) noexcept nogil:
    return (2 * sector + 1) * rays // (2 * SECTORS)


cdef inline int sector_of_ray(int rays, int ray) noexcept nogil:
    return (2 * ray + 1) * SECTORS // (2 * rays)
