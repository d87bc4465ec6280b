from libc.stdint cimport uint64_t

from fastfit._core.robust.problem cimport Candidate, Problem
from fastfit._kernels.point_table cimport Block


cdef int search(
    const Problem* problem, Block* pool, uint64_t random, Candidate* best
) except -1 nogil
cdef int count_votes(
    const Problem* problem, const Block* pool, uint64_t random, const Candidate* winner
) noexcept nogil
