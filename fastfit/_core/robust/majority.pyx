"""S-estimates: the model that holds a given share of the points most tightly.

solve/biweight.pxd defines a model's scale and support, and has the loops that improve them.
"""

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, fabs, fmin

from fastfit._core.base.selection cimport quantile
from fastfit._core.data.points cimport kernels
from fastfit._core.robust.pool cimport scored_part
from fastfit._core.robust.problem cimport narrowest_band
from fastfit._core.robust.refit cimport refit_weighted
from fastfit._core.robust.sampling cimport Sampler, draw_model, samples_needed, start_sampler
from fastfit._core.shapes.descriptor cimport LARGEST_SAMPLE
from fastfit._core.solve.biweight cimport (
    EFFICIENT,
    RESISTANT,
    SCALE_PER_MEDIAN,
    Reweighting,
    improved_scale,
    maximise_support,
    minimise_scale,
)
from fastfit._kernels.point_table cimport PADDED, Model

# Steps that solve for a scale. Each about halves the error.
cdef int STEPS = 3


cdef struct Refitting:
    const Problem* problem
    const Block* block
    Model* model


cdef void find_residuals(const void* context, double* out) noexcept nogil:
    cdef const Refitting* job = <const Refitting*>context
    job.problem.shape.residuals(job.block, job.model, out)


cdef bint refit(void* context, double* weights) except -1 nogil:
    cdef Refitting* job = <Refitting*>context
    return not refit_weighted(job.problem, job.block, weights, job.model)


cdef double scale_of(
    const Problem* problem, const Model* model, const double* residuals, int count, double wanted
) noexcept nogil:
    cdef double least = max(0.5 * narrowest_band(problem, model), 5e-324)
    cdef int stride = count // 64 + 1
    cdef double weights[PADDED]
    cdef double sizes[64]
    cdef double scale, support
    cdef int _, i
    for i in range(count // stride):
        sizes[i] = fmin(fabs(residuals[i * stride]), DBL_MAX)
    scale = SCALE_PER_MEDIAN * quantile(sizes, count // stride, (wanted - 0.5) / count)
    scale = max(scale, least)
    for _ in range(STEPS):
        support = kernels.scoring.biweights(residuals, count, scale, weights)
        scale = max(improved_scale(scale, count, support, wanted), least)
    return scale


cdef int concentrate(
    const Problem* problem, const Block* block, double wanted, Candidate* candidate
) except -1 nogil:
    """Refit to the nearest points for as long as that tightens the model."""
    cdef double least = max(0.5 * narrowest_band(problem, &candidate.model), 5e-324)
    cdef Refitting job = Refitting(problem, block, &candidate.model)
    cdef Reweighting task = Reweighting(block.count, &job, find_residuals, refit)
    cdef double residuals[PADDED]
    minimise_scale(task, candidate.threshold, wanted, least, residuals)
    candidate.threshold = scale_of(problem, &candidate.model, residuals, block.count, wanted)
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
    cdef double weights[PADDED]
    cdef int chosen[LARGEST_SAMPLE]
    cdef Candidate trial = best[0]
    cdef int drawn
    for drawn in range(samples + 1):  # the best's own model is tried first
        if drawn and not draw_model(problem, block, &sampler, chosen, &trial.model):
            break
        problem.shape.rough_residuals(block, &trial.model, residuals)
        if not kernels.scoring.biweights(residuals, block.count, record, weights) > wanted:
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


cdef bint fit_majority(const Problem* problem, const Block* pool, Candidate* best) except -1 nogil:
    """Fit an S-estimate, starting from the best's model, and leave a threshold of two sigmas.

    Its samples do not follow the seed: they are plenty, and the answer should not waver with it.
    """
    cdef Block scored = scored_part(pool)
    cdef int fitted = problem.shape.parameters
    cdef int samples = samples_needed(0.5 * scored.count, scored.count, problem.shape.sample_size)
    cdef double freedom = pool.count - fitted
    best.threshold = INFINITY
    if not tighten(problem, &scored, 0.5, samples, 0, best):
        return False
    if scored.count < pool.count:
        concentrate(problem, pool, 0.5 * (pool.count + fitted - 1), best)
    # The tightest of many models understates the noise of a few points (Rousseeuw and Leroy), and
    # that of a handful by far more.
    best.threshold *= 2 / RESISTANT * (1 + 5 / freedom + (6 / freedom) ** 3)
    best.threshold = max(best.threshold, narrowest_band(problem, &best.model) / 1.5)
    return True


cdef int refine_majority(
    const Problem* problem, const Block* pool, Candidate* best
) except -1 nogil:
    """Turn an S-estimate into an MM-estimate, which keeps its sigma."""
    cdef Refitting job = Refitting(problem, pool, &best.model)
    cdef Reweighting task = Reweighting(pool.count, &job, find_residuals, refit)
    maximise_support(task, EFFICIENT * best.threshold / 2, 1e-5)
    return 0
