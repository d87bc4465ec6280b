"""S-estimates: the model that holds a given share of the points most tightly.

A model's scale is the width c at which the points' support, the sum of max(1 - (r / c)^2, 0), is
that share of them. For half of a Gaussian, c is about sigma.
"""

from libc.math cimport INFINITY, fabs, sqrt

from fastfit._core.base.selection cimport quantile
from fastfit._core.data.points cimport kernels
from fastfit._core.robust.pool cimport scored_part
from fastfit._core.robust.problem cimport narrowest_band
from fastfit._core.robust.refit cimport refit_band
from fastfit._core.robust.sampling cimport Sampler, draw_model, samples_needed, start_sampler
from fastfit._core.shapes.descriptor cimport LARGEST_SAMPLE
from fastfit._kernels.point_table cimport PADDED, Model

# Steps that solve for a scale, and refits of a promising model. Each about halves the error.
cdef int STEPS = 3


cdef double scale_of(
    const Problem* problem, const Model* model, const double* residuals, int count, double wanted
) noexcept nogil:
    cdef double least = max(0.5 * narrowest_band(problem, model), 5e-324)
    cdef int stride = count // 64 + 1
    cdef double sizes[64]
    cdef double scale
    cdef int i
    for i in range(count // stride):
        sizes[i] = fabs(residuals[i * stride]) if residuals[i * stride] == residuals[i * stride] else INFINITY
    scale = max(1.5 * quantile(sizes, count // stride, (wanted - 0.5) / count), least)
    for i in range(STEPS):
        scale *= sqrt((count - kernels.support(residuals, count, scale)) / (count - wanted))
        scale = max(scale, least)
    return scale


cdef int concentrate(
    const Problem* problem, const Block* block, double wanted, Candidate* candidate
) except -1 nogil:
    """Refit to the nearest points for as long as that tightens the model."""
    cdef double residuals[PADDED]
    cdef Model model = candidate.model
    cdef double scale
    cdef int _
    for _ in range(STEPS):
        if refit_band(problem, block, 1.5 * candidate.threshold, &model):
            break
        problem.shape.residuals(block, &model, residuals)
        if not kernels.support(residuals, block.count, candidate.threshold) > wanted:
            break
        scale = scale_of(problem, &model, residuals, block.count, wanted)
        candidate.model, candidate.threshold = model, scale
    return 0


cdef bint tighten(
    const Problem* problem, const Block* block, double share, int samples, uint64_t random,
    Candidate* best,
) except -1 nogil:
    """Seek a model whose scale is under the best's `threshold`; return whether there is one."""
    cdef int fitted = problem.shape.parameters
    cdef double wanted = fitted + share * (block.count - fitted) - 0.5
    cdef Sampler sampler = start_sampler(random, samples)
    cdef double record = best.threshold  # among models that are not refitted
    cdef double start = best.threshold
    cdef double residuals[PADDED]
    cdef int chosen[LARGEST_SAMPLE]
    cdef Candidate trial = best[0]
    cdef int drawn
    for drawn in range(samples + 1):  # the best's own model is tried first
        if drawn and not draw_model(problem, block, &sampler, chosen, &trial.model):
            break
        problem.shape.rough_residuals(block, &trial.model, residuals)
        if not kernels.support(residuals, block.count, record) > wanted:
            continue
        problem.shape.residuals(block, &trial.model, residuals)
        trial.threshold = scale_of(problem, &trial.model, residuals, block.count, wanted)
        if not trial.threshold < record:
            continue
        record = trial.threshold if drawn else record
        concentrate(problem, block, wanted, &trial)
        if trial.threshold < best.threshold:
            best[0] = trial
    return best.threshold < start


cdef bint fit_majority(
    const Problem* problem, const Block* pool, uint64_t random, Candidate* best
) except -1 nogil:
    """Start from the best's model, and leave as its threshold a band of about two sigmas."""
    cdef Block scored = scored_part(pool)
    cdef int samples = samples_needed(0.5 * scored.count, scored.count, problem.shape.sample_size)
    best.threshold = INFINITY
    if not tighten(problem, &scored, 0.5, samples, random, best):
        return False
    # The tightest of many models understates the noise of a few points (Rousseeuw and Leroy).
    best.threshold *= 2 * (1 + 5.0 / (scored.count - problem.shape.parameters))
    return True
