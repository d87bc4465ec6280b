from fastfit._core.image.measure.findings cimport Finding
from fastfit._core.image.pixels.pyramid cimport Level
from fastfit._kernels.pixel_table cimport Gate, Outline

cdef double LEAST_SUPPORT, CHANCE_REGION

cdef enum Verdict:
    WEAK
    POLYGON
    SHAPE


cdef Gate edge_gate(const Level* level, const Finding* finding) noexcept nogil
cdef float edge_tolerance(const Outline* outline) noexcept nogil
cdef Verdict weigh_outline(
    const Level* level, const Outline* outline, Finding* finding
) noexcept nogil
