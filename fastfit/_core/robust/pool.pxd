from libc.stdint cimport uint8_t, uint64_t

from fastfit._core.base.types cimport Points
from fastfit._core.data.points cimport Buffer
from fastfit._kernels.point_table cimport Block


cdef struct Pool:
    # Up to a block of the points that take part, without their weights. The first SCORED of a
    # larger pool are a fair sample of it.
    Block block
    Buffer storage


cdef enum:
    SCORED = 256  # a model is first scored on at most this many points of the pool


cdef int fill_pool(const Points* points, uint64_t* random, Pool* pool) except -1 nogil
cdef void select_pool(const Block* source, const uint8_t* keep, Pool* target) noexcept nogil
cdef void write_distances(
    const Block* pool, int axes, const Block* centres, int centre, double* out
) noexcept nogil
cdef void select_band(
    const Block* source, const double* residuals, double width, bint inside, Pool* target
) noexcept nogil


cdef inline Block scored_part(const Block* pool) noexcept nogil:
    cdef Block part = pool[0]
    part.count = min(pool.count, <int>SCORED)
    return part
