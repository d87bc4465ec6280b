from fastfit._core.robust.problem cimport Candidate, Problem
from fastfit._kernels.point_table cimport Block


cdef bint simplify(const Problem* problem, const Block* pool, Problem* simpler) noexcept nogil
cdef bint enrich(
    const Problem* problem, const Problem* simpler, const Block* pool, Candidate* found
) except -1 nogil
cdef bint goes_round(
    const Problem* problem, const Block* pool, const Candidate* found
) noexcept nogil
