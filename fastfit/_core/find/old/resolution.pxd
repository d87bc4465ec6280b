from fastfit._core.shapes.descriptor cimport Metric, Resolution


cdef void find_steps(
    const double* x, const double* y, int count, Metric metric, Resolution* grid
) noexcept nogil
cdef void allow_for_patches(
    const double* x, const double* y, int count, Resolution* grid
) noexcept nogil
cdef void allow_for_levels(
    const double* x, const double* y, int count, Metric metric, Resolution* grid
) noexcept nogil
cdef void allow_for_ruling(
    const double* x, const double* y, int count, Resolution* grid
) noexcept nogil
