from libc.stdint cimport uint8_t

from fastfit._core.base.types cimport Fit, Points
from fastfit._core.robust.problem cimport Candidate, Problem
from fastfit._kernels.point_table cimport Block, Model


cdef int draft_fit(const Problem* problem, const Points* points, Model* model) except -1 nogil
cdef int refit_band(
    const Problem* problem, const Block* block, double width, Model* model
) except -1 nogil
cdef int refit_weighted(
    const Problem* problem, const Block* block, const double* weights, Model* model
) except -1 nogil
cdef int match_threshold(
    const Problem* problem, const Block* block, double spacing, Candidate* candidate
) except -1 nogil
cdef int refit_inliers(
    const Problem* problem, const Points* points, const Candidate* start, Fit* fit, uint8_t* inliers
) except -1 nogil
