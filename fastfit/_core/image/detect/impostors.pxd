from fastfit._core.image.measure.findings cimport Finding
from fastfit._core.image.pixels.pyramid cimport Level
from fastfit._kernels.pixel_table cimport Rim, Tally


cdef double DOMINANT

cdef bint has_a_wave(const Rim* rim, float weakest, double share, double rounding) noexcept nogil
cdef bint has_corners(const Rim* rim, const Tally* tally, double rounding) noexcept nogil
cdef bint is_a_bend(const Level* level, const Finding* finding) noexcept nogil
cdef bint is_a_rough_arc(const Level* level, const Finding* finding) noexcept nogil
