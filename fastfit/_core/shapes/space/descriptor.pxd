from fastfit._core.base.types cimport Options
from fastfit._core.shapes.descriptor cimport Descriptor, Shape


cdef class SpaceDescriptor(Descriptor):
    pass


cdef void describe_flat(int codimension, Shape* shape) noexcept nogil
cdef void describe_round(const Options* options, int parameters, Shape* shape) noexcept nogil
cdef int radius_flag(const Options* options) noexcept nogil
cdef dict pose_columns(str normal, str level, tuple blocks)
cdef list pose_fields(str anchor, str normal, bint has_radius)
