"""Standard errors that allow for the cut, for heavy tails, and for noise that varies along a line.

A fit to the points within c solves sum(w J r [|r| <= c]) = 0, for J the residual's derivative. Its
variance is sum((w J r)^2) / A^2, where A is sum(w J^2) over the inliers less c times that sum's
density at |r| = c. J is 1 for a shift, and the place along the line for a turn.
"""

from libc.float cimport DBL_MAX
from libc.math cimport isfinite, ldexp, sqrt

from fastfit._core.base.types cimport GIVEN_SIGMAS
from fastfit._core.data.points cimport Pass, Reading, kernels, sweep
from fastfit._kernels.point_table cimport PADDED, WEIGHTED, Block, Model, weights_of
from fastfit._kernels.scoring_table cimport Cut, SandwichSums

# The density at the threshold is taken from the points within this share of it.
cdef double BRINK = 0.2
# The cut, and leverage, each shrink what the inliers say of a parameter. Neither may shrink it
# below this share, or a few points could widen an error without limit.
cdef double LEAST_LEFT = 1.0 / 3


cdef struct Job:
    const Shape* shape
    const Model* model
    Cut cut


cdef void add_block(const Block* block, const void* settings, void* sums) noexcept nogil:
    cdef const Job* job = <const Job*>settings
    cdef double residuals[PADDED]
    cdef double places[PADDED]
    job.shape.residuals(block, job.model, residuals)
    if job.cut.per_place:
        job.shape.places(block, job.model, job.model.x, job.model.y, places)
    kernels.scoring.sandwich_sums(
        residuals, &places[0] if job.cut.per_place else &residuals[0],
        weights_of(block) if block.extras == WEIGHTED else NULL, block.count, &job.cut,
        <SandwichSums*>sums,
    )


cdef Pass SANDWICH_PASS = Pass(add_block, NULL, sizeof(SandwichSums), 1, Reading.SELECTED)


cdef inline double share_left(const SandwichSums* sums, int power) noexcept nogil:
    """Return A over its sum for the inliers alone."""
    return max(1 - sums.brink[power] / (2 * BRINK * sums.weight[power]), LEAST_LEFT)


cdef int widen_errors(
    const Shape* shape, const Points* points, double span, Fit* fit
) except -1 nogil:
    """Multiply the variance by the sandwich's ratio to it, for the parameter where that is most."""
    cdef double rms = ldexp(sqrt(fit.squares / fit.weight), fit.scale.y)
    cdef double per_weight = ldexp(fit.n / fit.weight, -fit.scale.weight)
    cdef Job job = Job(shape, &fit.model, Cut(DBL_MAX, 0, 1 / rms, 0, 1))
    cdef SandwichSums sums
    cdef double shift, turn, leverage
    if not (rms > 0 and fit.n > shape.parameters):
        return 0
    if fit.threshold < DBL_MAX / 2:
        job.cut.threshold, job.cut.brink = fit.threshold, BRINK * fit.threshold
    if points.extras == WEIGHTED:
        job.cut.per_weight = per_weight
    if not shape.is_closed and span > 0:
        job.cut.per_place = 1 / span
    sweep(points, NULL, &SANDWICH_PASS, &job, &sums)
    if fit.flags & GIVEN_SIGMAS:  # they do not understate the noise, so only the cut applies
        fit.variance /= share_left(&sums, 0)
        return 0
    shift = fit.n * sums.squares[0] / (sums.weight[0] * share_left(&sums, 0)) ** 2
    leverage = 1.0 / fit.n + sums.leverage / (sums.squares[1] * sums.weight[1])
    turn = (fit.n - shape.parameters) * sums.squares[1] / (sums.weight[0] * sums.weight[1])
    turn /= (share_left(&sums, 1) * max(1 - leverage, LEAST_LEFT)) ** 2
    # Where a few points decide the turn, its error is itself unsure, as a t with few degrees is.
    turn *= (1 + 2 * min(max(leverage - 3.0 / fit.n, 0.0), 0.5)) ** 2
    if isfinite(shift):
        fit.variance *= max(shift, turn) if isfinite(turn) else shift
    return 0
