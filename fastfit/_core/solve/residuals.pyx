"""Passes over every point's residual.

`residuals()` and `inliers` both come from here, which is why they agree to the last bit.
"""

from libc.string cimport memcpy

from fastfit._core.data.points cimport Pass, Reading, kernels, sweep
from fastfit._kernels.point_table cimport PADDED, Block


cdef struct Marking:
    const Band* band
    bint only_drop
    uint8_t* inliers
    double* residuals


cdef void mark_block(const Block* block, const void* settings, void* changes) noexcept nogil:
    cdef const Marking* job = <const Marking*>settings
    cdef double residuals[PADDED]
    job.band.residuals(block, &job.band.model, residuals)
    (<double*>changes)[0] += kernels.mark(
        residuals, block.count, job.band.threshold, job.only_drop, job.inliers + block.start
    )


cdef void write_block(const Block* block, const void* settings, void* _state) noexcept nogil:
    cdef const Marking* job = <const Marking*>settings
    cdef double residuals[PADDED]
    job.band.residuals(block, &job.band.model, residuals)
    memcpy(job.residuals + block.start, residuals, block.count * sizeof(double))


cdef void add_distances(const Block* block, const void* settings, void* total) noexcept nogil:
    cdef const Band* band = <const Band*>settings
    cdef double residuals[PADDED]
    band.residuals(block, &band.model, residuals)
    (<double*>total)[0] += kernels.absolute_sum(residuals, block.count)


cdef Pass MARK_PASS = Pass(mark_block, NULL, sizeof(double), 0.6, Reading.IN_PLACE)
cdef Pass WRITE_PASS = Pass(write_block, NULL, sizeof(double), 1, Reading.IN_PLACE)
cdef Pass DISTANCE_PASS = Pass(add_distances, NULL, sizeof(double), 0.4, Reading.SELECTED)


cdef int mark_inliers(
    const Points* points, const Band* band, bint only_drop, uint8_t* inliers
) except -1 nogil:
    """Update the flags, which must be 0 or 1 already; return about how many changed."""
    cdef Marking job = Marking(band, only_drop, inliers, NULL)
    cdef double changes
    sweep(points, NULL, &MARK_PASS, &job, &changes)
    return <int>min(changes, 1e9)


cdef int write_residuals(const Points* points, const Band* band, double* out) except -1 nogil:
    cdef Marking job = Marking(band, False, NULL, out)
    cdef double unused
    return sweep(points, NULL, &WRITE_PASS, &job, &unused)


cdef int sum_distances(const Points* points, const Band* band, double* total) except -1 nogil:
    return sweep(points, NULL, &DISTANCE_PASS, band, total)
