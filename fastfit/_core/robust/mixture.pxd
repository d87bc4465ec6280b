from fastfit._core.robust.problem cimport Candidate, Problem
from fastfit._kernels.point_table cimport Block


cdef double clean_cut(double count, double freedom) noexcept nogil
cdef int readmit(const Problem* problem, const Block* whole, Candidate* candidate) except -1 nogil
cdef int settle(const Problem* problem, const Block* whole, Candidate* candidate) except -1 nogil
