from fastfit._core.image.detect.seeds cimport Seed
from fastfit._core.image.measure.findings cimport Finding
from fastfit._core.image.pixels.pyramid cimport Levels
from fastfit._kernels.pixel_table cimport Outline


cdef bint confirm_seed(
    const Levels* levels, int level, const Seed* seed, Finding* finding
) noexcept nogil
cdef bint confirm_guess(
    const Levels* levels, Outline outline, float polarity, double error, Finding* finding
) noexcept nogil
cdef bint look_closer(const Levels* levels, Finding* finding) noexcept nogil
cdef bint close_ragged(const Levels* levels, Finding* finding) noexcept nogil
