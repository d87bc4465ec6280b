from fastfit._core.find.old.judge cimport Candidate, Problem
from fastfit._kernels.point_table cimport Block


cdef int settle(
    const Problem* problem, const Block* whole, double width, Candidate* candidate
) except -1 nogil
cdef double truncation_factor(double rms, double threshold) noexcept nogil
