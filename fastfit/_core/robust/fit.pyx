"""Fit one shape among outliers: search a pool, settle the threshold, refit on all the inliers."""

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, fabs, ldexp, sqrt
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memset

from fastfit._core.inliers cimport Band, mark_inliers
from fastfit._core.points cimport Buffer, convert_if_short, kernels, precision
from fastfit._core.robust.consensus cimport (
    Sampler,
    draw_model,
    reconsider,
    samples_needed,
    search,
    start_sampler,
)
from fastfit._core.robust.judge cimport Candidate, is_piece_of, surprise, surprise_of
from fastfit._core.robust.mixture cimport settle, truncation_factor
from fastfit._core.robust.pool cimport SCORED, Pool, fill_pool, select_pool, survey
from fastfit._core.robust.repeats cimport flag_first_copies, repeats_mislead
from fastfit._core.robust.resolution cimport allow_for_levels, find_steps
from fastfit._core.shapes cimport LARGEST_SAMPLE, Metric, choose_shape
from fastfit._core.types cimport GIVEN_SIGMAS, SIGNIFICANT, TESTED, VOTED, Status
from fastfit._core.workers cimport check_interrupt
from fastfit._core.york cimport check_sigmas
from fastfit._kernels.point_table cimport BLOCK, PADDED, Model, X, Y

# The search goes on until it would have found a shape that holds this share of the points.
cdef double SMALLEST_SHARE = 0.15
cdef double SMALLEST_SHARE_WITH_THRESHOLD = 0.08
# How many times as crowded as chance a band must be. A Gaussian cloud's middle reaches 1.4.
cdef double CONTRAST = 2
# Gain needed beyond the logarithm of the number of models that could have been tried.
cdef double MARGIN = 2
# A handful of points that are all kept must be very exact to be called significant. This over the
# square of their degrees of freedom is added to the margin.
cdef double HANDFUL = 60
# A band may be only the bulk of the points beside a few far ones, so a thinner shape is sought
# inside it. That must stand out more, for a mistake would cut clean data.
cdef double INNER_CONTRAST = 3
cdef double INNER_MARGIN = 4
# Unless the band is over this share of the reach, a shape inside it must hold a fair share of it.
# The search is sized for the first share, and takes nothing under the second.
cdef double BULK = 0.6
cdef double INNER_SHARE = 0.3
cdef double LEAST_INNER = 0.25
cdef int MOST_LEVELS = 8
# A band under this share of the reach is probably the shape itself, and gets a short look.
cdef double THIN = 1.0 / 6
cdef int SHORT_LOOK = 64
# Each refit lowers the truncated loss, so they end; this only stops an algebraic fit's cycle.
cdef int MOST_REFITS = 200
# Cheap drafts stand in for the full fit until the inliers have nearly stopped changing.
cdef int MOST_DRAFTS = 20
cdef int FEW_CHANGES = 4


cdef void pose(
    const Points* points, const Block* pool, const Options* options, Problem* problem
) noexcept nogil:
    problem.shape = choose_shape(options, points.columns)
    problem.options = options[0]
    problem.contrast = CONTRAST
    problem.widest = INFINITY
    problem.exact_share, problem.near_misses = 0.5, 0
    problem.is_whole = problem.allows_clumps = False
    survey(
        pool,
        problem.shape.metric,
        precision(&points.values[X]),
        precision(&points.values[Y]),
        &problem.scene,
    )
    if pool.count and not options.threshold and problem.shape.metric != Metric.STANDARDISED:
        find_steps(
            pool.values[X], pool.values[Y], pool.count, problem.shape.metric,
            &problem.scene.resolution,
        )


cdef bint drop_repeats(Pool* pool) noexcept nogil:
    """Keep one copy of each point, if the pool's first points show any; return whether they did."""
    cdef const double* x = pool.block.values[X]
    cdef const double* y = pool.block.values[Y]
    cdef int first = min(pool.block.count, <int>SCORED)
    cdef int32_t slots[4 * BLOCK]
    if flag_first_copies(x, y, first, slots, pool.storage.keep) == first:
        return False
    flag_first_copies(x, y, pool.block.count, slots, pool.storage.keep)
    select_pool(&pool.block, pool.storage.keep, pool)
    return True


cdef inline bint stands_out(
    const Problem* problem, const Candidate* candidate, int count, double margin
) noexcept nogil:
    return surprise(problem, candidate, count) > margin


cdef int look_inside(
    const Problem* outer, const Block* pool, uint64_t random, Candidate* best
) except -1 nogil:
    """Replace the best by a thinner shape within its band, for as long as one stands out there."""
    cdef Problem problem = outer[0]
    cdef int sample_size = problem.shape.sample_size
    cdef const Block* level = pool
    cdef double residuals[PADDED]
    cdef Candidate same, other
    cdef Pool band
    cdef double share
    cdef int samples, depth
    problem.contrast = INNER_CONTRAST
    for depth in range(MOST_LEVELS):
        if best.threshold < INNER_CONTRAST * best.narrowest:
            break
        share = SMALLEST_SHARE if best.threshold > BULK * problem.scene.reach else INNER_SHARE
        samples = samples_needed(share, sample_size, <int>best.count)
        if best.threshold < THIN * problem.scene.reach:
            samples = min(samples, SHORT_LOOK)
        problem.shape.residuals(level, &best.model, residuals)
        kernels.flag(residuals, level.count, best.threshold, band.storage.keep)
        select_pool(level, band.storage.keep, &band)
        level = &band.block
        if level.count < sample_size + 3:
            break
        problem.shape.residuals(level, &best.model, residuals)
        problem.scene.reach = 2 * kernels.absolute_sum(residuals, level.count) / level.count
        if not problem.scene.reach > 0:
            break
        problem.widest = problem.scene.reach / INNER_CONTRAST
        other.gain = 0
        if not problem.options.samples:
            search(&problem, &band.block, samples, random + depth + 1, &other)
        same.model = best.model
        reconsider(&problem, level, &same)
        if other.gain > same.gain:
            same = other
        if not stands_out(&problem, &same, level.count, INNER_MARGIN):
            break
        if best.threshold <= BULK * outer.scene.reach and same.count < LEAST_INNER * level.count:
            break
        if is_piece_of(&problem, level, &same, best):
            break
        best[0] = same
    return 0


cdef int seek_bulk(
    const Problem* thin, Block* pool, uint64_t random, Candidate* best
) except -1 nogil:
    """Where no thin shape stands out, a stout one still may: most points, beside some far ones."""
    cdef Problem problem = thin[0]
    problem.allows_clumps = True
    search(&problem, pool, SHORT_LOOK, ~random, best)
    return surprise_of(&problem, pool, best) > MARGIN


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
    cdef Band band = Band(problem.shape.residuals, start.model, start.threshold)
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
    const Points* given, const Options* options, Fit* fit, uint8_t* inliers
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
    pose(given, &pool.block, options, &problem)
    if not options.threshold and repeats_mislead(&problem.scene) and drop_repeats(&pool):
        pose(given, &pool.block, options, &problem)
    if not options.threshold and problem.shape.metric != Metric.STANDARDISED:
        allow_for_levels(
            pool.block.values[X], pool.block.values[Y], pool.block.count, problem.shape.metric,
            &problem.scene.resolution,
        )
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
            significant = seek_bulk(&problem, &judged, random, &best)
    if best.gain > 0 and options.threshold:
        status = fit_inliers(points, &problem, &best, fit, inliers)
    elif best.gain > 0 and (significant or options.samples):
        look_inside(&problem, &judged, random, &best)
        problem.is_whole = judged.count == pool.block.count < BLOCK
        settle(&problem, &judged, INFINITY, &best)
        status = fit_inliers(points, &problem, &best, fit, inliers)
        free = judged.count - problem.shape.sample_size
        if status == Status.OK and fit.n == judged.count and not options.samples:
            if not stands_out(&problem, &best, judged.count, MARGIN + HANDFUL / (free * free)):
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
