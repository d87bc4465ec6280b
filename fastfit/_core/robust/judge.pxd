from fastfit._core.robust.problem cimport Candidate, Problem
from fastfit._kernels.point_table cimport Block


cdef bint judge(
    const Problem* problem, const Block* block, double record, bint closely, Candidate* candidate
) noexcept nogil
cdef double smallest_rival(const Problem* problem, const Candidate* best, int count) noexcept nogil
cdef bint is_significant(
    const Problem* problem, const Block* block, Candidate found
) noexcept nogil
cdef bint stands_out(const Problem* problem, const Candidate* candidate, int count) noexcept nogil
