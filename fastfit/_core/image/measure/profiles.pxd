from fastfit._core.image.measure.findings cimport Finding
from fastfit._core.image.pixels.pyramid cimport Level, Levels
from fastfit._kernels.pixel_table cimport Outline, Plane


cdef bint average_steps(
    const Plane* plane, const Outline* outline, const Finding* finding, double calipers, int start,
    int steps, float* means,
) noexcept nogil
cdef void study_edge(const Levels* levels, Finding* finding) noexcept nogil
cdef double distant_partner(const Levels* levels, const Finding* finding) noexcept nogil
cdef int blends_for(const Level* level, const Finding* finding) noexcept nogil
cdef float contrast_of(const Level* level, const Finding* finding) noexcept nogil
cdef bint is_stroke(const Level* level, const Finding* finding) noexcept nogil
