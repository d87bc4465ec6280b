"""Fit one shape among outliers: choose a model on a pool of the points, then refit on them all."""

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, M_PI
from libc.stdint cimport uint64_t
from libc.string cimport memset

from fastfit._core.base.types cimport SIGNIFICANT, TESTED, VOTED, Status
from fastfit._core.data.faults cimport check_sigmas
from fastfit._core.data.points cimport Buffer, convert_if_short, kernels
from fastfit._core.robust.consensus cimport count_votes, search
from fastfit._core.robust.core cimport is_clean, look_inside
from fastfit._core.robust.judge cimport is_significant, stands_out
from fastfit._core.robust.majority cimport fit_majority
from fastfit._core.robust.mixture cimport settle
from fastfit._core.robust.piles cimport (
    Split,
    beats_pile,
    is_spread_out,
    holds_most,
    slenderness,
    split_at_pile,
)
from fastfit._core.robust.pool cimport Pool, fill_pool, scored_part, select_band
from fastfit._core.robust.problem cimport (
    Candidate,
    Problem,
    Verdict,
    find_places,
    half_extent,
    measure_scene,
    start_problem,
    survey,
)
from fastfit._core.robust.refit cimport refit_band, refit_inliers
from fastfit._core.robust.regression cimport choose_regression, has_trend, measure_in_sigmas
from fastfit._core.robust.sandwich cimport widen_errors
from fastfit._core.robust.simpler cimport enrich, goes_round, simplify
from fastfit._core.shapes.descriptor cimport Metric
from fastfit._core.solve.residuals cimport Band, mark_inliers
from fastfit._kernels.point_table cimport PADDED, Block, planar

# Where no shape stands out, the majority still does if some point is this many thresholds away.
cdef double GROSS = 1.5
# A closed shape is only a wall if its points span under this many radians to either side...
cdef double FLAT_ANGLE = 0.25
# ... and it bulges between them by under this share of its threshold, which is about one sigma.
cdef double FLAT_BULGE = 1.0 / 3
# A wall is set aside with the points within this many thresholds, to leave no fringe behind.
cdef double WALL_MARGIN = 1.5
# So many walls are set aside at most: the floor and the two sides of a corner.
cdef int MOST_WALLS = 3
# A pile that is more slender than this is a shape of its own, unless it lies on the other points'
# line or plane. Then it is only a sliver, as from a sensor that is noisy in one coordinate.
cdef double SLIVER = 4


cdef int choose_at_threshold(
    const Problem* problem, const Block* pool, uint64_t random, Candidate* best
) except -1 nogil:
    cdef Block judged = pool[0]
    search(problem, &judged, random, best)
    if not best.gain > 0:
        return Verdict.NOTHING
    return Verdict.CLEAR if is_significant(problem, &judged, best[0]) else Verdict.DOUBTFUL


cdef int choose_shape(
    const Problem* problem, const Block* pool, uint64_t random, Candidate* best
) except -1 nogil:
    """Take the shape with the best evidence or, if none stands out, the majority's."""
    cdef Block judged = pool[0]
    cdef Candidate found
    cdef bint is_clear
    search(problem, &judged, random, &found)
    is_clear = stands_out(problem, &found, judged.count)
    if is_clear or (found.gain > 0 and problem.options.samples):
        best[0] = found
    elif not fit_majority(problem, pool, best):
        return Verdict.NOTHING
    settle(problem, pool, best)
    is_clear |= look_inside(problem, pool, random, best)
    return Verdict.CLEAR if is_clear else Verdict.DOUBTFUL


cdef int choose_among(
    const Problem* problem, const Block* pool, uint64_t random, Candidate* best
) except -1 nogil:
    if problem.options.threshold:
        return choose_at_threshold(problem, pool, random, best)
    return choose_shape(problem, pool, random, best)


cdef bint set_wall_aside(
    const Problem* problem, const Block* pool, const Candidate* shape, Pool* rest
) noexcept nogil:
    """If a closed shape is flat where its points are, select the other points and return true.

    A very long ellipse is flat on both sides, and so fits two parallel walls.
    """
    cdef double minor = problem.shape.size(&shape.model)
    # A quarter of the perimeter is near a + (pi / 2 - 1) b, and exactly that for a circle.
    cdef double major = problem.shape.length(&shape.model) / 4 - (M_PI / 2 - 1) * minor
    cdef double radius = major / minor * major  # of curvature, where it is flattest
    cdef double residuals[PADDED]
    cdef double extent
    cdef Pool band
    if not major > problem.span:
        return False
    problem.shape.residuals(pool, &shape.model, residuals)
    select_band(pool, residuals, shape.threshold, True, &band)
    if band.block.count <= problem.shape.sample_size:
        return False
    extent = half_extent(&band.block)
    if extent > FLAT_ANGLE * radius or extent / radius * extent / 2 > FLAT_BULGE * shape.threshold:
        return False
    select_band(pool, residuals, WALL_MARGIN * shape.threshold, False, rest)
    return True


cdef int look_past_walls(
    const Problem* problem, const Block* pool, uint64_t random, Candidate* best
) except -1 nogil:
    """A floor fits a giant sphere well, but whoever asks for a sphere wants the ball on it."""
    cdef Problem beyond = problem[0]
    cdef Candidate found
    cdef Pool rest
    cdef int _
    if not set_wall_aside(problem, pool, best, &rest):
        return 0
    for _ in range(MOST_WALLS):
        if rest.block.count < 4 * problem.shape.parameters:
            break
        measure_scene(&beyond, &rest.block)
        if not 0 < beyond.span <= DBL_MAX:
            break
        if choose_among(&beyond, &rest.block, random, &found) != Verdict.CLEAR:
            break
        if not set_wall_aside(&beyond, &rest.block, &found, &rest):
            best[0] = found
            break
    return 0


cdef int choose(Problem* problem, Pool* pool, uint64_t random, Candidate* best) except -1 nogil:
    """Choose a model and its threshold, and return a Verdict."""
    cdef const Options* options = &problem.options
    cdef const Block* block = &pool.block
    cdef Block scored = scored_part(block)
    cdef int verdict
    best.model = planar(0, 0, 0, 1, 0)
    if not options.threshold or problem.shape.metric == Metric.STANDARDISED:
        if not refit_band(problem, &scored, INFINITY, &best.model) and not (
            options.threshold or options.samples
        ):
            if is_clean(problem, block, random, best):
                return Verdict.CLEAR
    survey(problem, pool)
    if problem.shape.metric == Metric.STANDARDISED:
        measure_in_sigmas(problem, block, best)
    if block.count <= problem.shape.sample_size:
        return Verdict.NOTHING
    if problem.shape.metric != Metric.DISTANCE and not options.threshold:
        return choose_regression(problem, block, random, best)
    if not 0 < problem.span <= DBL_MAX:
        return Verdict.NOTHING
    verdict = choose_among(problem, block, random, best)
    if verdict == Verdict.CLEAR and problem.shape.is_closed and not options.samples:
        look_past_walls(problem, block, random, best)
    return verdict


cdef int choose_by_simpler(
    const Problem* problem, const Block* pool, uint64_t random, Candidate* best
) except -1 nogil:
    """Choose again where the winner's points fix no shape, as two straight rows fix no ellipse."""
    cdef Problem simpler
    # Points that looked clean were never surveyed, and have no other shape among them.
    if problem.options.samples or not problem.reach or not simplify(problem, pool, &simpler):
        return Verdict.NOTHING
    if choose_among(&simpler, pool, random, best) != Verdict.CLEAR:
        return Verdict.NOTHING
    look_past_walls(&simpler, pool, random, best)
    if goes_round(&simpler, pool, best) and enrich(problem, &simpler, pool, best):
        return Verdict.CLEAR
    return Verdict.NOTHING


cdef double slenderness_on(
    const Problem* problem, const Block* points, const Candidate* shape
) noexcept nogil:
    cdef double residuals[PADDED]
    cdef double places[PADDED]
    problem.shape.residuals(points, &shape.model, residuals)
    if problem.shape.metric != Metric.DISTANCE:
        return slenderness(points.values[points.dimension - 1], residuals, points.count)
    find_places(problem, points, &shape.model, places)
    return slenderness(places, residuals, points.count)


cdef bint look_past_pile(
    Problem* problem, const Block* pool, uint64_t random, Candidate* best
) except -1 nogil:
    """If the best holds little but a pile, let the other points choose; return whether they did."""
    cdef int axes = pool.dimension - (problem.shape.metric == Metric.VERTICAL)
    cdef double residuals[PADDED]
    cdef Block scored = scored_part(pool)
    cdef Problem beyond = problem[0]
    cdef Candidate found
    cdef Split split
    cdef const Block* pile = &split.pile.block
    cdef const Block* rest = &split.rest.block
    cdef double own
    cdef int verdict
    if problem.options.samples or problem.shape.metric == Metric.STANDARDISED:
        return False
    problem.shape.rough_residuals(&scored, &best.model, residuals)
    if kernels.all_within(residuals, scored.count, -best.threshold, best.threshold):
        return False
    if not split_at_pile(pool, axes, problem.shape.parameters, &split):
        return False
    problem.shape.residuals(rest, &best.model, residuals)
    if holds_most(residuals, rest.count, best.threshold):
        return False
    verdict = choose(&beyond, &split.rest, random, &found)
    if verdict == Verdict.NOTHING:
        return False
    problem.shape.residuals(rest, &found.model, residuals)
    if not (
        verdict == Verdict.CLEAR if problem.shape.is_closed
        else is_spread_out(&split, residuals, found.threshold)
    ):
        return False
    own = slenderness_on(problem, pile, best)
    if problem.shape.metric == Metric.DISTANCE and own > SLIVER:
        problem.shape.residuals(pile, &found.model, residuals)
        if not holds_most(residuals, pile.count, found.threshold):
            return False
        own = own if problem.shape.is_closed else SLIVER
    if not beats_pile(slenderness_on(&beyond, rest, &found), own):
        return False
    problem[0], best[0] = beyond, found
    return True


cdef bint has_gross_outliers(
    const Problem* problem, const Points* points, const Fit* fit, uint8_t* inliers
) except -1 nogil:
    cdef Band band = Band(problem.shape.residuals, fit.model, GROSS * fit.threshold)
    cdef int beyond
    mark_inliers(points, &band, False, inliers)
    band.threshold = DBL_MAX
    beyond = mark_inliers(points, &band, False, inliers)
    band.threshold = fit.threshold
    mark_inliers(points, &band, False, inliers)
    return beyond > 0


cdef int fit_all(
    const Problem* problem, const Points* points, Fit* fit, uint8_t* inliers
) except -1 nogil:
    """Fit every point, and then apply any threshold that was given."""
    cdef int status = problem.shape.fit(points, &problem.options, fit)
    cdef Band band = Band(problem.shape.residuals, fit.model, DBL_MAX)
    cdef Candidate start
    if status:
        return status
    if problem.options.threshold:
        start.model, start.threshold = fit.model, problem.options.threshold
        return Status.NO_CONSENSUS if refit_inliers(problem, points, &start, fit, inliers) else 0
    memset(inliers, 0, points.count)
    mark_inliers(points, &band, False, inliers)
    fit.threshold = INFINITY
    return Status.OK


cdef int fit_robust(
    const Shape* shape, const Points* given, const Options* options, Fit* fit, uint8_t* inliers
) except -1 nogil:
    cdef uint64_t random = options.seed
    # One sample of a long series is as good as another, so a regression's ignores the seed.
    cdef uint64_t for_pool = ~random if shape.metric == Metric.DISTANCE else 0
    cdef int verdict = Verdict.NOTHING
    cdef Points points = given[0]
    cdef Problem problem
    cdef Candidate best
    cdef Buffer buffer
    cdef Pool pool
    cdef int status
    convert_if_short(&points, &buffer)
    if check_sigmas(&points, NULL) or fill_pool(&points, &for_pool, &pool):
        return Status.BAD_VALUE
    if not pool.block.count:
        return shape.fit(given, options, fit)
    start_problem(shape, given, options, &pool.block, &problem)
    if pool.block.count > shape.sample_size:
        verdict = choose(&problem, &pool, random, &best)
    if verdict != Verdict.NOTHING and look_past_pile(&problem, &pool.block, random, &best):
        verdict = Verdict.CLEAR
    if verdict != Verdict.NOTHING and refit_inliers(&problem, &points, &best, fit, inliers):
        verdict = choose_by_simpler(&problem, &pool.block, random, &best)
        if verdict != Verdict.NOTHING and refit_inliers(&problem, &points, &best, fit, inliers):
            verdict = Verdict.NOTHING
    if verdict == Verdict.DOUBTFUL and not (options.threshold or options.samples):
        if has_gross_outliers(&problem, &points, fit, inliers):
            verdict = Verdict.CLEAR
    if verdict == Verdict.DOUBTFUL and shape.metric != Metric.DISTANCE:
        best.model, best.threshold, best.inside = fit.model, fit.threshold, fit.n
        if has_trend(&problem, &pool.block, &best):
            verdict = Verdict.CLEAR
    if verdict == Verdict.NOTHING or (
        verdict == Verdict.DOUBTFUL and not (options.threshold or options.samples)
    ):
        status = fit_all(&problem, given, fit, inliers)
        if status:
            return status
    widen_errors(shape, &points, problem.span, fit)
    fit.flags |= TESTED | (SIGNIFICANT if verdict == Verdict.CLEAR else 0)
    if options.samples:
        best.model, best.threshold = fit.model, fit.threshold
        fit.flags |= VOTED
        fit.votes = count_votes(&problem, &pool.block, random, &best)
    return Status.OK
