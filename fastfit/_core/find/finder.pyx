"""Search every neighbourhood of a cloud, the smallest first, for seeds that are worth growing."""

from libc.math cimport INFINITY, fabs, log

from fastfit._core.base.random cimport random_below
from fastfit._core.base.selection cimport quantile
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.data.points cimport pair_block
from fastfit._core.find.contest cimport MOST_BLUR
from fastfit._core.find.growth cimport is_thinner, start_trace
from fastfit._core.find.rivals cimport develop, note_tried
from fastfit._core.find.sampling cimport POOL, Hypothesis, Pool, best_hypothesis
from fastfit._core.find.strips cimport draft_rms
from fastfit._core.find.survey cimport Kind, Trace, blurred_sigma, coverage_of, owner_of, size_of
from fastfit._core.find.tree cimport Disc, Strip, bands, build_tree, node_start, sample_disc
from fastfit._core.find.verdict cimport CLEARLY, MORE, ROUND, WHOLLY
from fastfit._kernels.point_table cimport WIDEST, Block, Model

# Minimal samples to draw for each point of a neighbourhood: for a line, a circle and an ellipse.
cdef double[3] SAMPLES = [0.3, 0.6, 1.5]
# The neighbourhood that is the whole cloud gets this many times as many samples, because only it
# shows the sparsest shapes. A kind of shape that was not asked for gets this many times fewer.
cdef double EFFORT = 3
# A model is grown only if its gain exceeds the logarithm of the number of samples by this much.
cdef double PRETEST = 4
# A shape that is this many sigmas long fits too well to be a piece of some looser shape. Likewise a
# neighbourhood that is this many sigmas wide is too coarse to show a finer shape in its band.
cdef double FINE = 100
# Each later pass sees only the points left over, among which fainter shapes stand out. After this
# many passes, another is made only if the last one used up a good part of those points.
cdef int PASSES = 3

cdef enum:
    PROBES = 7  # points that stand for a neighbourhood


cdef void fill_pool(
    Survey* survey, const Tree* tree, int level, int node, Pool* pool
) noexcept nogil:
    """Sample a disc about one of a node's points. Discs overlap, so no cut can hide a shape."""
    cdef int start = node_start(tree, level, node)
    cdef int count = node_start(tree, level, node + 1) - start
    cdef int seed = start + random_below(&survey.random, count)
    cdef Disc disc = Disc(tree.x[seed], tree.y[seed], INFINITY)
    cdef double distances[PROBES]
    cdef int i, other
    for i in range(PROBES):
        other = start + (2 * i + 1) * <Py_ssize_t>count // (2 * PROBES)
        distances[i] = fabs(tree.x[other] - disc.x) + fabs(tree.y[other] - disc.y)
    pool.radius = CLEARLY * quantile(distances, PROBES, 0.5)
    pool.stride = max(count / <double>POOL, 1.0)
    if level:
        disc.radius = pool.radius
    pool.count = sample_disc(tree, disc, count // POOL + 1, min(3 * count, <int>POOL), pool.member)
    pool.has_arcs, pool.is_first = False, tree == &survey.tree
    for i in range(pool.count):
        other = pool.member[i]
        pool.x[i], pool.y[i] = tree.x[other], tree.y[other]
        pool.member[i] = other if pool.is_first else tree.index[other]


cdef inline bint may_be_part(const Trace* trace) noexcept nogil:
    """Whether a shape that was found may still turn out to be a piece of a larger one."""
    if trace.kind.shape.is_closed:
        return coverage_of(trace) < WHOLLY or (
            trace.is_doubtful and 2 * size_of(trace) < FINE * trace.sigma
        )
    return trace.length < FINE * blurred_sigma(trace)


cdef void drop_explained(const Survey* survey, Pool* pool, double whole) noexcept nogil:
    """Drop the points of shapes that cannot be parts of a `whole` of so many points."""
    cdef const Trace* last = NULL
    cdef const Trace* owner
    cdef bint is_part = False
    cdef int count = 0
    cdef int i
    for i in range(pool.count):
        pool.member[count], pool.x[count], pool.y[count] = pool.member[i], pool.x[i], pool.y[i]
        owner = owner_of(survey, pool.member[i])
        if owner != NULL and owner != last:
            last, is_part = owner, CLEARLY * owner.count < whole and may_be_part(owner)
            pool.has_arcs |= is_part and owner.kind.shape.is_closed
        count += owner == NULL or is_part
    pool.count = count


cdef inline bint may_win(
    const Kind* kind, double sigma, double count, const Trace* owner
) noexcept nogil:
    """Whether a shape could take an owner's points, as a thinner one or as the whole."""
    if is_thinner(kind, sigma, owner):
        return True
    return CLEARLY * owner.count < count and sigma < MOST_BLUR * max(
        CLEARLY * blurred_sigma(owner), ROUND * size_of(owner) if owner.kind.shape.is_closed else 0
    )


cdef bint is_worth_growing(
    Survey* survey, const Kind* kind, const Pool* pool, Hypothesis* best
) noexcept nogil:
    """Put the model's points in `survey.band`; return whether most are untried and may be won."""
    cdef Block block = pair_block(pool.x, pool.y, pool.count)
    cdef Strip* band = &survey.band
    cdef double residuals[POOL + WIDEST]
    cdef const Trace* owner
    cdef double farthest = 0
    cdef int winnable = 0
    cdef int i, chosen
    kind.shape.residuals(&block, &best.model, residuals)
    band.count = bands.list_within(residuals, pool.count, best.width, 0, band.member)
    for i in range(band.count):
        chosen = band.member[i]
        band.member[i], band.x[i], band.y[i] = pool.member[chosen], pool.x[chosen], pool.y[chosen]
        farthest = max(farthest, fabs(residuals[chosen]))
    best.width = min(best.width, CLEARLY * farthest)
    for i in range(band.count):
        if survey.memory[band.member[i]].stage[kind - survey.kinds] != survey.stage:
            owner = owner_of(survey, band.member[i])
            winnable += owner == NULL or may_win(
                kind, best.width / 2, band.count * pool.stride, owner
            )
    return 2 * winnable > band.count


cdef int find_seed(
    Survey* survey, const Kind* kind, const Pool* pool, double effort, double coarsest, Trace* seed
) except -1 nogil:
    """Start a trace from the pool's best model, with a band under `coarsest`, if it has promise."""
    cdef double share = 1 if kind == survey.sought else 1 / EFFORT
    cdef int samples = 4 + <int>(effort * share * SAMPLES[kind.rank] * pool.count)
    cdef double enough = log(samples) + PRETEST
    cdef Hypothesis best = best_hypothesis(kind, pool, samples, coarsest, enough, &survey.random)
    cdef Model simpler
    if not (best.gain > enough and is_worth_growing(survey, kind, pool, &best)):
        return False
    if kind.simpler != NULL and draft_rms(kind.simpler, &survey.band, &simpler) < best.width:
        return False
    if not start_trace(survey, kind, &best.model, 0.5 * best.width, seed):
        return False
    note_tried(survey, seed)
    seed.count = <int>(seed.count * pool.stride)
    return True


cdef inline bint is_wanted(const Survey* survey, const Kind* kind, const Pool* pool) noexcept nogil:
    """Other kinds are sampled in the first pass only, and ellipses only where there are arcs."""
    if kind == survey.sought:
        return True
    return pool.is_first and (kind.is_sampled or pool.has_arcs and kind.richer == NULL)


cdef int search_pool(Survey* survey, Pool* pool, double effort, double coarsest) except -1 nogil:
    cdef const Kind* kind
    cdef Trace seed
    cdef int k
    for k in range(survey.kind_count):
        kind = &survey.kinds[k]
        while (
            is_wanted(survey, kind, pool)
            and pool.count >= 2 * kind.shape.parameters + 2
            and find_seed(survey, kind, pool, effort, coarsest, &seed)
            and develop(survey, &seed)
        ):
            drop_explained(survey, pool, 0)
    return 0


cdef double doubtful_sigma(const Survey* survey, const Pool* pool) noexcept nogil:
    """Return the sigma of a doubtful shape that fills the pool; or zero if there is none.

    The pool must be wider than its band, yet small enough to show finer shapes within that band.
    """
    cdef double filling = min(pool.count * pool.stride, survey.tree.count / EFFORT) / CLEARLY
    cdef const Trace* owner
    cdef int i
    for i in range(PROBES if pool.count else 0):
        owner = owner_of(survey, pool.member[(2 * i + 1) * pool.count // (2 * PROBES)])
        if owner != NULL and owner.is_doubtful and owner.count >= filling:
            if MOST_BLUR * owner.sigma < pool.radius < FINE * owner.sigma:
                return owner.sigma
    return 0


cdef int search_tree(Survey* survey, const Tree* tree) except -1 nogil:
    cdef double effort, sigma
    cdef Pool pool, copy
    cdef int level, node
    for level in range(tree.depth, -1, -1):
        survey.stage += 1
        effort = 1 if level else EFFORT
        for node in range(1 << level, 2 << level):
            fill_pool(survey, tree, level, node, &pool)
            sigma = doubtful_sigma(survey, &pool)
            if sigma:
                copy = pool
                search_pool(survey, &copy, effort, sigma)
            drop_explained(survey, &pool, pool.count * pool.stride)
            search_pool(survey, &pool, effort, INFINITY)
            if node % 64 == 63:
                check_interrupt()
    return 0


cdef int find_traces(Survey* survey, Tree* rest) except -1 nogil:
    """Search all the points, and then those left over, for which `rest` is room."""
    cdef Tree* tree = &survey.tree
    cdef Py_ssize_t before = 0
    cdef int searched = tree.count
    cdef int turn = 1
    cdef const Trace* owner
    cdef int i
    build_tree(tree)
    search_tree(survey, tree)
    while turn == 1 or survey.traces.count > before:
        rest.count = 0
        for i in range(tree.count):
            rest.x[rest.count], rest.y[rest.count], rest.index[rest.count] = tree.x[i], tree.y[i], i
            owner = owner_of(survey, i)
            rest.count += owner == NULL or owner.kind.shape.is_closed and may_be_part(owner)
        if not rest.count or turn >= PASSES and MORE * rest.count > searched:
            break
        turn, before, searched = turn + 1, survey.traces.count, rest.count
        build_tree(rest)
        search_tree(survey, rest)
    return 0
