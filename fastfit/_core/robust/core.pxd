from libc.stdint cimport uint64_t

from fastfit._core.robust.problem cimport Candidate, Problem
from fastfit._kernels.point_table cimport Block


cdef bint is_clean(
    Problem* problem, const Block* pool, uint64_t random, Candidate* plain
) except -1 nogil
cdef bint look_inside(
    const Problem* problem, const Block* pool, uint64_t random, Candidate* best
) except -1 nogil
