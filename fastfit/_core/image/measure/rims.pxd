from fastfit._kernels.pixel_table cimport Outline, Plane, Rim, Sums


cdef void open_rim(Rim* rim, double calipers) noexcept nogil
cdef void stand_rim(
    Rim* rim, const Plane* plane, const Outline* outline, float tolerance
) noexcept nogil
cdef bint invert_terms(const double* products, int unknowns, double* inverse) noexcept nogil
cdef double step_outline(
    const Sums* sums, int unknowns, double stiffness, Outline* outline, double* inverse
) noexcept nogil
