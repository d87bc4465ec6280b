"""The polynomial that most of the points follow: an MM-estimate, a cut, and least squares.

A polynomial's terms do not fit in a Model, so it cannot use robust/. The reweighting loops are
those of solve/biweight.pxd.
"""

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, fabs, fmin, sqrt
from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

from fastfit._core.base.random cimport random_below
from fastfit._core.base.selection cimport quantile
from fastfit._core.base.types cimport Status
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.data.points cimport (
    Buffer,
    kernels,
    plain_column,
    precision,
    read_in_place,
    start_points,
)
from fastfit._core.robust.piles cimport (
    Split,
    beats_pile,
    is_spread_out,
    holds_most,
    slenderness,
    split_at_pile,
)
from fastfit._core.robust.pool cimport Pool, fill_pool, scored_part
from fastfit._core.robust.sampling cimport samples_needed
from fastfit._core.shapes.polynomial.fit cimport MOST_DEGREE, Summary, solve
from fastfit._core.solve.biweight cimport (
    EFFICIENT,
    RESISTANT,
    SCALE_PER_MEDIAN,
    Reweighting,
    maximise_support,
    minimise_scale,
)
from fastfit._kernels.point_table cimport (
    BLOCK,
    PADDED,
    PLANE,
    ROWS,
    SPACE,
    UNWEIGHTED,
    WEIGHTED,
    Block,
    X,
    Y,
    Z,
    weights_of,
)

# Inliers lie within this many sigmas, which leaves a Gaussian this share of its rms.
cdef double CUT = 3
cdef double LEFT_BY_CUT = 0.9866
# The first threshold may shrink by this factor, which is about how much outliers inflate it.
# Without a limit, skewed noise would shrink it without end.
cdef double MOST_NARROWING = 2
# The density at the threshold is taken from the points within this share of it.
cdef double NEAR_CUT = 0.2
# Rounds of cutting and refitting. They end sooner once no point changes sides.
cdef enum:
    MOST_ROUNDS = 16
# An M-estimate is settled once a refit adds less than this share to its support.
cdef double SETTLED = 1e-4
# Random samples at most. A high degree would need far more, so it relies on the other starts.
cdef int MOST_SAMPLES = 500


cdef struct Curve:
    double series[MOST_DEGREE + 1]
    int terms
    double middle, half
    double scale  # of its S-estimate; see solve/biweight.pxd
    double support


cdef struct Refitting:  # what a Reweighting works on
    const Block* pool
    Curve* curve
    int terms  # of each refit


cdef struct Cut:
    double threshold
    double inside, near_cut, changed  # points: inliers, near the threshold, and on a new side
    double squares  # of the inliers' residuals, in thresholds


cdef void write_residuals(
    const Curve* curve, const Block* block, const double* weights, double* out
) noexcept nogil:
    """Give y less the curve; in sigmas, if there are `weights`."""
    cdef int i = 0
    memcpy(out, block.values[X], block.count * sizeof(double))
    while i < block.count:
        kernels.chebyshev_values(
            curve.series, curve.terms, curve.middle, curve.half, out + i,
            min(block.count - i, <int>ROWS)
        )
        i += ROWS
    for i in range(block.count):
        out[i] = block.values[Y][i] - out[i]
    for i in range(block.count if weights != NULL else 0):
        out[i] *= sqrt(weights[i])


cdef inline const double* precisions_of(const Block* pool) noexcept nogil:
    """Return each point's 1 / sigma^2, which a pool carries as a third coordinate; or NULL."""
    return pool.values[Z] if pool.dimension == SPACE else NULL


cdef inline void take_window(const Summary* summary, bint is_centred, Curve* curve) noexcept nogil:
    curve.middle = 0 if is_centred else 0.5 * summary.low + 0.5 * summary.high
    curve.half = 0.5 * summary.high - 0.5 * summary.low or 1


cdef bint refit(const Block* pool, double* weights, int terms, Curve* curve) except -1 nogil:
    """Return false, and leave the curve as it is, if the weighted points fix none."""
    cdef double series[MOST_DEGREE + 1]
    cdef Solution solution
    cdef Points points
    cdef int i
    for i in range(pool.count if pool.dimension == SPACE else 0):
        weights[i] *= pool.values[Z][i]
    start_points(&points, PLANE, WEIGHTED, pool.count)
    points.values[X], points.values[Y] = plain_column(pool.values[X]), plain_column(pool.values[Y])
    points.values[PLANE] = plain_column(weights)
    solution.series, solution.factor = series, NULL
    if solve(&points, terms, &solution):
        return False
    memcpy(curve.series, series, terms * sizeof(double))
    curve.terms = terms
    take_window(&solution.summary, False, curve)
    return True


cdef void pool_residuals(const void* context, double* out) noexcept nogil:
    cdef const Refitting* job = <const Refitting*>context
    write_residuals(job.curve, job.pool, precisions_of(job.pool), out)


cdef bint refit_pool(void* context, double* weights) except -1 nogil:
    cdef Refitting* job = <Refitting*>context
    return refit(job.pool, weights, job.terms, job.curve)


cdef inline Reweighting reweighting(Refitting* job) noexcept nogil:
    return Reweighting(job.pool.count, job, pool_residuals, refit_pool)


cdef inline double majority(const Block* pool, int terms) noexcept nogil:
    return 0.5 * (pool.count + terms - 1)


cdef double majority_size(double* residuals, const Block* pool, int terms) noexcept nogil:
    """Return the size of residual that a bare majority of the points lie within."""
    cdef int i
    for i in range(pool.count):
        residuals[i] = fmin(fabs(residuals[i]), DBL_MAX)
    return quantile(residuals, pool.count, (majority(pool, terms) + 0.5) / pool.count)


cdef int concentrate(const Block* pool, int terms, double least, Curve* curve) except -1 nogil:
    """Refit with so many terms to the nearest points, while solving for the curve's scale."""
    cdef Refitting job = Refitting(pool, curve, terms)
    cdef double residuals[PADDED]
    pool_residuals(&job, residuals)
    cdef double start = max(SCALE_PER_MEDIAN * majority_size(residuals, pool, terms), least)
    curve.scale = minimise_scale(reweighting(&job), start, majority(pool, terms), least, residuals)
    return check_interrupt()


cdef int tighten(const Block* pool, double least, uint64_t* random, Curve* best) except -1 nogil:
    """Seek a smaller scale among curves through random points."""
    cdef int terms = best.terms, _, i
    cdef double weights[PADDED]
    cdef double record = INFINITY  # the least size so far, before refitting
    cdef double residuals[PADDED]
    cdef double size
    cdef Curve trial
    for _ in range(min(samples_needed(0.5 * pool.count, pool.count, terms), MOST_SAMPLES)):
        memset(weights, 0, pool.count * sizeof(double))
        for i in range(terms):
            i = random_below(random, pool.count)
            while weights[i]:
                i = random_below(random, pool.count)
            weights[i] = 1
        if not refit(pool, weights, terms, &trial):
            continue
        write_residuals(&trial, pool, precisions_of(pool), residuals)
        size = majority_size(residuals, pool, terms)
        if size < record:
            record = size
            concentrate(pool, terms, least, &trial)
            if trial.scale < best.scale:
                best[0] = trial
    return 0


cdef int refine(const Block* pool, double width, Curve* curve) except -1 nogil:
    """Climb to an M-estimate of this width."""
    cdef Refitting job = Refitting(pool, curve, curve.terms)
    curve.support = maximise_support(reweighting(&job), width, SETTLED)
    return 0


cdef double fit_pool(
    const Block* pool, double least, uint64_t* random, Curve* best
) except -1 nogil:
    """Turn the plain fit into an MM-estimate; return its sigma."""
    cdef Block scored = scored_part(pool)
    cdef int terms = best.terms, used, k
    cdef Curve starts[2]
    cdef double sigma
    # Raising the degree a step at a time keeps a curve from bending to a crowd of outliers.
    starts[0] = starts[1] = best[0]
    starts[1].terms = 1
    for used in range(1, terms + 1):
        concentrate(&scored, used, least, &starts[1])
    concentrate(&scored, terms, least, best)
    if starts[1].terms == terms and starts[1].scale < best.scale:
        best[0] = starts[1]
    tighten(&scored, least, random, best)
    if scored.count < pool.count:
        concentrate(pool, terms, least, best)
    # The tightest of many curves understates the noise of a few points (Rousseeuw and Leroy).
    sigma = best.scale / RESISTANT * (1 + 2.5 * terms / (pool.count - terms))
    refine(pool, EFFICIENT * sigma, best)
    for k in range(2):  # the tightest curve may have swung away from the points at one end
        refine(pool, EFFICIENT * sigma, &starts[k])
        if starts[k].terms == terms and starts[k].support > best.support:
            best[0] = starts[k]
    return sigma


cdef Cut flag_inliers(
    const Points* points, const Curve* curve, double threshold, bint in_sigmas, uint8_t* inliers
) noexcept nogil:
    cdef Cut cut = Cut(threshold, 0, 0, 0, 0)
    cdef double residuals[PADDED]
    cdef Py_ssize_t start = 0
    cdef bint is_used, is_inside
    cdef double size
    cdef Buffer buffer
    cdef Block block
    cdef int i
    while start < points.count:
        read_in_place(points, start, &buffer, &block)
        write_residuals(curve, &block, weights_of(&block) if in_sigmas else NULL, residuals)
        for i in range(block.count):
            size = fabs(residuals[i]) / threshold
            is_used = fabs(block.values[X][i]) <= DBL_MAX and (
                block.extras == UNWEIGHTED or 0 < weights_of(&block)[i] <= DBL_MAX
            )
            is_inside = is_used and size <= 1
            cut.inside += is_inside
            cut.squares += size * size if is_inside else 0
            cut.near_cut += is_used and fabs(size - 1) < NEAR_CUT
            cut.changed += is_inside != inliers[start + i]
            inliers[start + i] = is_inside
        start += BLOCK
    return cut


cdef inline double cut_at(double sigma, double count, int terms) noexcept nogil:
    """Widen the cut as Student's t does, and for the error of the curve itself."""
    return CUT * sigma * (1 + 2.5 / max(count - terms, 1.0)) * sqrt(1 + terms / count)


cdef double slenderness_on(const Block* points, const Curve* curve) noexcept nogil:
    cdef double residuals[PADDED]
    write_residuals(curve, points, NULL, residuals)
    return slenderness(points.values[Y], residuals, points.count)


cdef double look_past_pile(
    const Block* pool, double threshold, double least, uint64_t* random, Curve* best
) except -1 nogil:
    """If the best holds little but a pile, fit the other points. Return their threshold, or 0."""
    cdef double residuals[PADDED]
    cdef Curve found = best[0]
    cdef Split split
    cdef const Block* pile = &split.pile.block
    cdef const Block* rest = &split.rest.block
    if not split_at_pile(pool, 1, best.terms, &split):
        return 0
    write_residuals(best, rest, precisions_of(rest), residuals)
    if holds_most(residuals, rest.count, threshold):
        return 0
    threshold = cut_at(fit_pool(rest, least, random, &found), rest.count, found.terms)
    write_residuals(&found, rest, precisions_of(rest), residuals)
    if not is_spread_out(&split, residuals, threshold):
        return 0
    if not beats_pile(slenderness_on(rest, &found), slenderness_on(pile, best)):
        return 0
    best[0] = found
    return threshold


cdef double rounding_of(const Points* points, const Block* pool, int terms) noexcept nogil:
    """Return the size of residual that rounding explains, for a typical point."""
    cdef double sizes[PADDED]
    cdef int i
    for i in range(pool.count):
        sizes[i] = fabs(pool.values[Y][i])
        if pool.dimension == SPACE:
            sizes[i] *= sqrt(pool.values[Z][i])
    return max(8 * terms * precision(&points.values[Y]) * quantile(sizes, pool.count, 0.5), 1e-300)


cdef int solve_robustly(
    const Points* given, int terms, const Options* options, bint in_sigmas, Solution* solution,
    uint8_t* inliers,
) except -1 nogil:
    """As `solve`. With `in_sigmas`, the weights are 1 / sigma^2 and residuals are in sigmas."""
    cdef uint64_t random = options.seed
    cdef Points points = given[0], pooled
    cdef int status = solve(&points, terms, solution), step
    cdef double beyond = 0
    cdef double least, lowest, threshold = options.threshold or DBL_MAX
    cdef Curve curve
    cdef Pool pool
    cdef Cut cut
    memset(inliers, 0, points.count)
    if status:
        return status
    curve.terms = terms
    memcpy(curve.series, solution.series, terms * sizeof(double))
    take_window(&solution.summary, points.values[X].origin != 0, &curve)
    pooled = points
    if in_sigmas:  # a pool keeps coordinates, but no weights
        pooled.dimension, pooled.extras = SPACE, UNWEIGHTED
    fill_pool(&pooled, &random, &pool)
    least = rounding_of(&points, &pool.block, terms)
    if pool.block.count > terms + 1:
        threshold = cut_at(fit_pool(&pool.block, least, &random, &curve), pool.block.count, terms)
        beyond = look_past_pile(&pool.block, options.threshold or threshold, least, &random, &curve)
        threshold = options.threshold or beyond or threshold
    lowest = beyond or threshold / MOST_NARROWING  # a pile's small residuals must not narrow it
    for step in range(MOST_ROUNDS):
        points.keep = NULL
        cut = flag_inliers(&points, &curve, threshold, in_sigmas, inliers)
        if step > 1 and not cut.changed and solution.summary.n == cut.inside:
            break
        points = given[0]
        points.keep = inliers
        if solve(&points, terms, solution):
            if options.threshold or threshold == DBL_MAX:
                memset(inliers, 0, points.count)
                return Status.NO_CONSENSUS
            threshold, points = DBL_MAX, given[0]  # the majority has too few x, so take every point
            solve(&points, terms, solution)
        memcpy(curve.series, solution.series, terms * sizeof(double))
        take_window(&solution.summary, points.values[X].origin != 0, &curve)
        if threshold < DBL_MAX and cut.inside > terms and not options.threshold:
            threshold *= sqrt(cut.squares / (cut.inside - terms)) / LEFT_BY_CUT
            threshold = max(cut_at(max(threshold, least), cut.inside, terms), lowest)
    solution.summary.threshold = cut.threshold
    # As in robust/sandwich.pyx: points near the threshold come and go as the curve moves, which
    # adds to its error; by a factor of three at most.
    solution.summary.inflation = 1 / max(1 - cut.near_cut / (2 * NEAR_CUT * cut.inside), 1.0 / 3)
    return Status.OK
