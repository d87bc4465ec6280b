from fastfit._core.image.findings cimport Finding
from fastfit._core.image.pyramid cimport Level
from fastfit._kernels.pixel_table cimport Gate, Outline


cdef enum Verdict:
    WEAK
    POLYGON
    CIRCLE


cdef Gate strict_gate(
    const Level* level, double radius, float polarity, float strength
) noexcept nogil
cdef Verdict weigh_outline(
    const Level* level, const Outline* outline, float strength, Finding* finding
) noexcept nogil
