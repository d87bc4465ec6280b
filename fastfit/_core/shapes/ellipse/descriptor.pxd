from fastfit._core.base.types cimport Options
from fastfit._core.shapes.descriptor cimport Shape
from fastfit._kernels.point_table cimport Extras


cdef void describe_ellipse(const Options* options, Extras extras, Shape* shape) noexcept nogil
