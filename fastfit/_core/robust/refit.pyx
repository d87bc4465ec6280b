"""Select the points in a model's band, and fit the shape to them."""

from libc.string cimport memset

from fastfit._core.base.types cimport Options, Status
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.data.points cimport kernels, view_block
from fastfit._core.solve.residuals cimport Band, mark_inliers
from fastfit._kernels.point_table cimport PADDED

# Each refit lowers the truncated loss, so they end; this only stops an algebraic fit's cycle.
cdef int MOST_REFITS = 200
# Cheap drafts stand in for the full fit until no more than this many inliers change.
cdef int FEW_CHANGES = 4


cdef int draft_fit(const Problem* problem, const Points* points, Model* model) except -1 nogil:
    """Fit an approximate model, and leave the old one if that fails."""
    cdef Options options = problem.options
    cdef Fit fit
    cdef int status
    options.draft = True
    status = problem.shape.fit(points, &options, &fit)
    if status == Status.OK:
        model[0] = fit.model
    return status


cdef int refit_band(
    const Problem* problem, const Block* block, double width, Model* model
) except -1 nogil:
    """Replace the model by a draft fit to the points within `width` of it."""
    cdef double residuals[PADDED]
    cdef uint8_t inside[PADDED]
    cdef Points band
    problem.shape.residuals(block, model, residuals)
    kernels.flag(residuals, block.count, width, inside)
    view_block(block, &band)
    band.keep = inside
    return draft_fit(problem, &band, model)


cdef int refit_inliers(
    const Problem* problem, const Points* points, const Candidate* start, Fit* fit, uint8_t* inliers
) except -1 nogil:
    """Alternate marking and fitting, until the fit is the optimum on its own inliers."""
    # A threshold that underflowed must stay positive, for zero means that no point was tested.
    cdef Band band = Band(problem.shape.residuals, start.model, max(start.threshold, 5e-324))
    cdef Points kept = points[0]
    cdef Options options = problem.options
    cdef int status, turn, changes
    kept.keep = inliers
    memset(inliers, 0, points.count)
    mark_inliers(points, &band, False, inliers)
    options.draft = problem.shape.has_drafts
    for turn in range(MOST_REFITS):
        status = problem.shape.fit(&kept, &options, fit)
        if status:
            return status
        band.model = fit.model
        changes = mark_inliers(points, &band, False, inliers)
        if not (changes or options.draft):
            break
        options.draft &= changes > FEW_CHANGES and 10 * turn < MOST_REFITS
        if turn > 2:
            check_interrupt()
    fit.threshold = band.threshold
    return Status.OK
