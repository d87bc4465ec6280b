"""Fit one shape among outliers: search a pool, settle the threshold, refit on all the inliers."""

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, fabs, ldexp, sqrt
from libc.stdint cimport uint64_t
from libc.string cimport memset

from fastfit._core.base.types cimport GIVEN_SIGMAS, SIGNIFICANT, TESTED, VOTED, Status
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.data.faults cimport check_sigmas
from fastfit._core.data.points cimport Buffer, convert_if_short
from fastfit._core.robust.consensus cimport (
    Sampler,
    draw_model,
    samples_needed,
    search,
    start_sampler,
)
from fastfit._core.robust.doubts cimport look_inside, seek_bulk, seek_majority
from fastfit._core.robust.judge cimport Candidate, Problem, surprise, surprise_of
from fastfit._core.robust.mixture cimport settle, truncation_factor
from fastfit._core.robust.pool cimport Pool, fill_pool
from fastfit._core.robust.posing cimport pose_single
from fastfit._core.shapes.descriptor cimport LARGEST_SAMPLE, Shape
from fastfit._core.solve.residuals cimport Band, mark_inliers
from fastfit._kernels.point_table cimport BLOCK, PADDED, Block, Model, X, Y

# The search goes on until it would have found a shape that holds this share of the points.
cdef double SMALLEST_SHARE = 0.15
cdef double SMALLEST_SHARE_WITH_THRESHOLD = 0.08
# Gain needed beyond the logarithm of the number of models that could have been tried.
cdef double MARGIN = 2
# A handful of points that are all kept must be very exact to be called significant. This over the
# square of their degrees of freedom is added to the margin.
cdef double HANDFUL = 60
# A threshold that underflows must stay positive, for zero means that no point was tested.
cdef double THINNEST = 5e-324
# Each refit lowers the truncated loss, so they end; this only stops an algebraic fit's cycle.
cdef int MOST_REFITS = 200
# Cheap drafts stand in for the full fit until the inliers have nearly stopped changing.
cdef int MOST_DRAFTS = 20
cdef int FEW_CHANGES = 4


cdef int count_votes(
    const Problem* problem, const Block* pool, uint64_t random, const Fit* fit
) except -1 nogil:
    """Draw the search's samples again, and count those whose points are all inliers."""
    cdef Sampler sampler = start_sampler(random, problem.options.samples, True)
    cdef int size = problem.shape.sample_size
    cdef int left = problem.options.samples
    cdef double values[2][PADDED]
    cdef double residuals[PADDED]
    cdef int chosen[LARGEST_SAMPLE]
    cdef Block drawn = pool[0]
    cdef Model model
    cdef int votes = 0
    cdef int i, j, agreeing
    drawn.values[X], drawn.values[Y] = values[X], values[Y]
    while left and sampler.attempts_left:
        drawn.count = 0
        while left and drawn.count + size <= BLOCK:
            left -= 1
            if not draw_model(problem, pool, &sampler, chosen, &model):
                break
            for i in range(size):
                values[X][drawn.count] = pool.values[X][chosen[i]]
                values[Y][drawn.count] = pool.values[Y][chosen[i]]
                drawn.count += 1
        problem.shape.residuals(&drawn, &fit.model, residuals)
        for j in range(drawn.count // size):
            agreeing = 0
            for i in range(size):
                agreeing += fabs(residuals[j * size + i]) <= fit.threshold
            votes += agreeing == size
    return votes


cdef void allow_for_truncation(Fit* fit, double threshold) noexcept nogil:
    cdef double rms
    fit.threshold = threshold
    if fit.flags & GIVEN_SIGMAS:  # they do not understate the noise, so only one factor applies
        rms = sqrt(ldexp(fit.squares, 2 * fit.scale.y + fit.scale.weight) / fit.n)
        fit.variance *= sqrt(truncation_factor(rms, threshold))
    else:
        rms = ldexp(sqrt(fit.squares / fit.weight), fit.scale.y)
        fit.variance *= truncation_factor(rms, threshold)


cdef int fit_inliers(
    const Points* points, const Problem* problem, const Candidate* start, Fit* fit, uint8_t* inliers
) except -1 nogil:
    """Alternate marking and fitting, until the fit is the optimum on its own inliers."""
    cdef Band band = Band(problem.shape.residuals, start.model, max(start.threshold, THINNEST))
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
        options.draft &= changes > FEW_CHANGES and turn < MOST_DRAFTS
        if turn > 2:
            check_interrupt()
    allow_for_truncation(fit, band.threshold)
    return Status.OK


cdef int fit_all(
    const Points* points, const Problem* problem, Fit* fit, uint8_t* inliers
) except -1 nogil:
    cdef Candidate everything
    cdef int status = problem.shape.fit(points, &problem.options, fit)
    cdef Band band = Band(problem.shape.residuals, fit.model, DBL_MAX)
    if status:
        return status
    if problem.options.threshold:
        everything.model = fit.model
        everything.threshold = problem.options.threshold
        return Status.NO_CONSENSUS if fit_inliers(points, problem, &everything, fit, inliers) else 0
    memset(inliers, 0, points.count)
    mark_inliers(points, &band, False, inliers)
    fit.threshold = INFINITY
    return Status.OK


cdef int fit_robust(
    const Shape* shape, const Points* given, const Options* options, Fit* fit, uint8_t* inliers
) except -1 nogil:
    cdef uint64_t random = options.seed
    cdef bint significant = False
    cdef int status = Status.NO_CONSENSUS
    cdef Problem problem
    cdef Candidate best
    cdef Pool pool
    cdef Block judged
    cdef double free
    cdef int samples
    cdef Points converted = given[0]
    cdef const Points* points = &converted
    cdef Buffer buffer
    convert_if_short(&converted, &buffer)
    if check_sigmas(points, NULL) or fill_pool(points, &random, &pool):
        return Status.BAD_VALUE
    pose_single(shape, given, &pool, options, &problem)
    best.gain = 0
    if pool.block.count > problem.shape.sample_size and 0 < problem.scene.reach <= DBL_MAX:
        samples = options.samples or samples_needed(
            SMALLEST_SHARE_WITH_THRESHOLD if options.threshold else SMALLEST_SHARE,
            problem.shape.sample_size,
            pool.block.count,
        )
        judged = pool.block
        search(&problem, &judged, samples, random, &best)
        significant = surprise_of(&problem, &judged, &best) > MARGIN
        if not (significant or options.threshold or options.samples):
            judged = pool.block
            significant = seek_bulk(&problem, &judged, random, MARGIN, &best)
    if best.gain > 0 and options.threshold:
        status = fit_inliers(points, &problem, &best, fit, inliers)
    elif best.gain > 0 and (significant or options.samples):
        if not options.samples:
            seek_majority(given, &problem, &judged, ~random, &best)
        look_inside(&problem, &judged, random, &best)
        problem.is_whole = judged.count == pool.block.count < BLOCK
        settle(&problem, &judged, INFINITY, &best)
        status = fit_inliers(points, &problem, &best, fit, inliers)
        free = judged.count - problem.shape.sample_size
        if status == Status.OK and fit.n == judged.count and not options.samples:
            if not surprise(&problem, &best, judged.count) > MARGIN + HANDFUL / (free * free):
                status = Status.NO_CONSENSUS
    if status:
        significant = False
        status = fit_all(given, &problem, fit, inliers)
    if status:
        return status
    fit.flags |= TESTED | (SIGNIFICANT if significant else 0)
    if options.samples:
        fit.flags |= VOTED
        fit.votes = count_votes(&problem, &pool.block, random, fit)
    return Status.OK
