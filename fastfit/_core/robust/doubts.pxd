from libc.stdint cimport uint64_t

from fastfit._core.base.types cimport Points
from fastfit._core.robust.judge cimport Candidate, Problem
from fastfit._kernels.point_table cimport Block


cdef int look_inside(
    const Problem* outer, const Block* pool, uint64_t random, Candidate* best
) except -1 nogil
cdef int seek_majority(
    const Points* given, const Problem* problem, const Block* pool, uint64_t random, Candidate* best
) except -1 nogil
cdef int seek_bulk(
    const Problem* thin, Block* pool, uint64_t random, double margin, Candidate* best
) except -1 nogil
