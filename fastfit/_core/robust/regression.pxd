from libc.stdint cimport uint64_t

from fastfit._core.robust.problem cimport Candidate, Problem
from fastfit._kernels.point_table cimport Block


cdef int choose_regression(
    Problem* problem, const Block* pool, uint64_t random, Candidate* best
) except -1 nogil
cdef bint has_trend(
    const Problem* problem, const Block* whole, const Candidate* line
) noexcept nogil
cdef void measure_in_sigmas(
    Problem* problem, const Block* pool, const Candidate* line
) noexcept nogil
