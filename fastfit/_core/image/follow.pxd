from fastfit._core.image.findings cimport Finding, Seed
from fastfit._core.image.pyramid cimport Levels


cdef bint confirm_seed(
    const Levels* levels, int level, const Seed* seed, Finding* finding
) noexcept nogil
