from libc.stdint cimport uint64_t

from fastfit._core.robust.problem cimport Candidate, Problem
from fastfit._kernels.point_table cimport Block


cdef bint tighten(
    const Problem* problem, const Block* block, double share, int samples, uint64_t random,
    Candidate* best,
) except -1 nogil
cdef bint fit_majority(const Problem* problem, const Block* pool, Candidate* best) except -1 nogil
cdef int refine_majority(
    const Problem* problem, const Block* pool, Candidate* best
) except -1 nogil
