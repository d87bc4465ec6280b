from libc.stdint cimport uint64_t

from fastfit._core.find.old.judge cimport Candidate, Problem
from fastfit._kernels.point_table cimport Block, Model


cdef struct Sampler:
    uint64_t random
    int attempts_left


cdef Sampler start_sampler(uint64_t random, int samples, bint fixed) noexcept nogil
cdef bint draw_model(
    const Problem* problem, const Block* block, Sampler* sampler, int* chosen, Model* model
) noexcept nogil
cdef int samples_needed(double share, int sample_size, int count) noexcept nogil
cdef int refit_band(
    const Problem* problem, const Block* block, const double* residuals, double width, Model* model
) except -1 nogil
cdef int reconsider(
    const Problem* problem, const Block* block, Candidate* candidate
) except -1 nogil
cdef int search(
    const Problem* problem, Block* pool, int most_samples, uint64_t random, Candidate* best
) except -1 nogil
