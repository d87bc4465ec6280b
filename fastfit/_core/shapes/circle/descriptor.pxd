from fastfit._core.base.types cimport Options
from fastfit._core.shapes.descriptor cimport BandLimits, Resolution, Shape
from fastfit._kernels.point_table cimport Block, Extras, Model


cdef void describe_circle(const Options* options, Extras extras, Shape* shape) noexcept nogil
cdef BandLimits circle_limits(
    const Model* circle, const Resolution* grid, double reach
) noexcept nogil
cdef bint circle_through_sample(
    const Block* block, const int* chosen, const Options* options, Model* circle
) noexcept nogil
cdef double radius_of(const Model* circle) noexcept nogil
cdef double circumference(const Model* circle) noexcept nogil
