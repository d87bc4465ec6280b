from fastfit._core.image.segments.growth cimport Track
from fastfit._kernels.pixel_table cimport Plane


cdef float usual_brightness(const Plane* plane) noexcept nogil
cdef const Track* other_side(const Track* track, Track* sides, float background) noexcept nogil
