from fastfit._core.find.old.judge cimport Candidate, Problem
from fastfit._core.find.old.pool cimport Pool
from fastfit._kernels.point_table cimport Block


cdef void select_stretch(
    const Problem* problem, const Block* pool, const Candidate* candidate, double width, Pool* near
) noexcept nogil
