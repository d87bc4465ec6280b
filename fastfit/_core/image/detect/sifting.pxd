from fastfit._core.base.lists cimport List
from fastfit._core.image.detect.wanted cimport Wanted
from fastfit._core.image.pixels.pyramid cimport Levels
from fastfit._core.shapes.descriptor cimport Shape


cdef int sift_and_measure(
    const Levels* levels, const Shape* shape, const Wanted* wanted, List* findings, List* fits
) except -1 nogil
