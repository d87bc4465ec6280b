"""Select the points in a model's band, and fit the shape to them."""

from libc.math cimport INFINITY, fabs
from libc.string cimport memset

from fastfit._core.base.types cimport Options, Status
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.data.points cimport kernels, view_block
from fastfit._core.robust.problem cimport narrowest_band
from fastfit._core.solve.residuals cimport Band, mark_inliers
from fastfit._kernels.point_table cimport PADDED, UNWEIGHTED, WEIGHTED

# Each refit lowers the truncated loss, so they end; this only stops an algebraic fit's cycle.
cdef int MOST_REFITS = 200
# Cheap drafts stand in for the full fit until no more than this many inliers change.
cdef int FEW_CHANGES = 4
# Thresholds that are compared with a smoothly weighted fit.
cdef int CUTS = 8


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


cdef int refit_weighted(
    const Problem* problem, const Block* block, const double* weights, Model* model
) except -1 nogil:
    """Weights are at most 1. Points with their own sigmas are only kept or dropped by them."""
    cdef uint8_t kept[PADDED]
    cdef Block weighted = block[0]
    cdef Points points
    cdef int i
    if block.extras == UNWEIGHTED:
        weighted.extras = WEIGHTED
        weighted.values[block.dimension] = weights
    view_block(&weighted, &points)
    if block.extras != UNWEIGHTED:
        for i in range(block.count):
            kept[i] = weights[i] > 0.3
        points.keep = kept
    return draft_fit(problem, &points, model)


cdef int match_threshold(
    const Problem* problem, const Block* block, double spacing, Candidate* candidate
) except -1 nogil:
    """Move the threshold by a few `spacing`s, to where the inliers' fit is nearest the model.

    A hard cut wastes some of the accuracy of smooth weights, and which wastes least is luck.
    """
    cdef double narrowest = narrowest_band(problem, &candidate.model)
    cdef double residuals[PADDED]
    cdef double moved[PADDED]
    cdef uint8_t inside[PADDED]
    cdef double threshold = candidate.threshold * (1 + spacing) ** (CUTS // 2)
    cdef double reach = 2 * threshold
    cdef double least = INFINITY
    cdef Candidate trial = candidate[0]
    cdef Model target = candidate.model
    cdef double distance
    cdef Points points
    cdef Fit fit
    cdef int _, i
    view_block(block, &points)
    problem.shape.residuals(block, &target, residuals)
    for _ in range(CUTS):
        trial.threshold = max(threshold, narrowest)
        threshold /= 1 + spacing
        if refit_inliers(problem, &points, &trial, &fit, inside):
            break
        problem.shape.residuals(block, &fit.model, moved)
        for i in range(block.count):  # far strays have no say
            moved[i] = moved[i] - residuals[i] if fabs(residuals[i]) < reach else 0
        distance = kernels.absolute_sum(moved, block.count)
        if distance < 0.999 * least:  # two cuts often keep the same points
            least, candidate.threshold = distance, trial.threshold
    return 0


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
