from libc.stdint cimport uint64_t

from fastfit._core.robust.pool cimport Pool
from fastfit._core.robust.problem cimport Problem
from fastfit._kernels.point_table cimport Block, Model


cdef struct Sampler:
    uint64_t random
    int attempts_left


cdef Sampler start_sampler(uint64_t random, int samples) noexcept nogil
cdef bint draw_model(
    const Problem* problem, const Block* block, Sampler* sampler, int* chosen, Model* model
) noexcept nogil
cdef int samples_needed(double inliers, int count, int sample_size) noexcept nogil
cdef void draw_neighbourhood(
    const Block* pool, const Block* centres, int size, uint64_t* random, Pool* out
) noexcept nogil
