from fastfit._core.robust.problem cimport Candidate, Problem
from fastfit._kernels.point_table cimport Block


cdef int widen_for_trends(
    const Problem* problem, const Block* pool, Candidate* candidate
) except -1 nogil
