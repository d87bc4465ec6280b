from fastfit._core.base.types cimport Fit
from fastfit._core.image.measure.findings cimport Finding
from fastfit._core.image.pixels.pyramid cimport Levels
from fastfit._core.shapes.descriptor cimport Shape


cdef int measure(
    const Levels* levels, const Shape* shape, Finding* finding, const Finding* other_side, Fit* fit
) except -1 nogil
