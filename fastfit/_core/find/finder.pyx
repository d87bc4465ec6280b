"""Find every shape in a cloud: search each neighbourhood, grow the finds, and let the best claim.

Shapes of the other kind compete for the points as well. That keeps a corner from being an arc, and
a ring from being a dozen lines.
"""

from libc.math cimport INFINITY, fabs
from libc.stdint cimport uint64_t
from libc.stdlib cimport free, qsort
from libc.string cimport memset

from fastfit._core.base.lists cimport append
from fastfit._core.base.random cimport next_random
from fastfit._core.base.types cimport Points
from fastfit._core.base.workers cimport check_interrupt, run_tasks
from fastfit._core.data.points cimport kernels, pair_block, view_block
from fastfit._core.find.old.consensus cimport search
from fastfit._core.find.old.judge cimport select_band, surprise_of
from fastfit._core.find.old.pool cimport Pool, fill_pool, quantile, reach_of
from fastfit._core.find.outline cimport is_strung, join_arcs
from fastfit._core.find.trace cimport choose_band, grow, is_covered, note_cover
from fastfit._core.find.tree cimport Node, Strip, Tree, build_tree
from fastfit._core.find.verdict cimport beats_chance, breaks_bounds, is_bent, is_hollow, noise_band
from fastfit._kernels.point_table cimport BLOCK, PADDED, Block, X, Y

# Samples for each point of a neighbourhood, for lines and for circles. The whole cloud gets more:
# it alone holds the shapes whose points lie far apart.
cdef double[2] SAMPLES_PER_POINT = [0.4, 0.7]
cdef int[2] WHOLE_CLOUD_SAMPLES = [150, 400]
cdef int FEWEST_SAMPLES = 12
cdef int RIVAL_SAMPLES = 24
# A rival is first sought in a band at most this many times as wide as the one it challenges.
cdef double RIVAL_WIDTH = 1.5
# The straight runs of a circle of pixels are under this many long, up to a radius of 500.
cdef double LONGEST_RUN = 64
cdef double NODE_NANOSECONDS = 2e4
# A find is grown unless chance would give e to the minus this many like it in its neighbourhood.
cdef double PROMISING = -3
# A find is passed over if it is covered by grown bands of up to this many times its width.
cdef double KNOWN_WIDTH = 2
# A shape may only string others together if it is covered by ones of up to this share of its
# width, or is this many times as wide as the round's usual. It waits for those to go first.
cdef double PART_WIDTH = 0.3
cdef double STOUT = 2.2
cdef int CROWD = 10  # traces, which have a usual width
# Each half of a hollow band starts this share of the whole's rms wide.
cdef double HALF_BAND = 0.5
# A trace that others have left less than this share of its rank waits for the next round.
cdef double RANK_KEPT = 0.5
# A shape's own stragglers lie within this many of its noise bands, and must not start another.
cdef double HALO = 1.8
# Shapes of this many points are taken out first, by searching only the large neighbourhoods.
cdef int MAJOR = 2000
cdef int MOST_ROUNDS = 100

cdef enum:
    NODES_AT_ONCE = 256


cdef struct Round:
    const Tree* tree
    const Problem* sought
    const Problem* rival
    uint64_t random
    int smallest  # neighbourhood that is searched
    int first  # node of this batch
    Trace finds[NODES_AT_ONCE]  # with no problem where nothing was found


cdef int add_trace(List* traces, const Trace* trace) except -1 nogil:
    (<Trace*>append(traces, sizeof(Trace)))[0] = trace[0]
    return 0


cdef void start_trace(const Problem* problem, const Block* pool, Trace* trace) noexcept nogil:
    """Anchor a new trace among its inliers, and set its ends."""
    cdef double values[PADDED]
    cdef Pool band
    select_band(problem, pool, &trace.band, True, &band)
    if band.block.count <= problem.shape.sample_size:
        return
    trace.problem = problem
    trace.anchor_x, trace.anchor_y = band.block.values[X][0], band.block.values[Y][0]
    trace.low = trace.high = 0
    problem.shape.places(&band.block, &trace.band.model, trace.anchor_x, trace.anchor_y, values)
    kernels.span(values, band.block.count, &trace.low, &trace.high)


cdef int search_points(
    const Problem* problem, const Points* points, int fewest_samples, double widest,
    uint64_t random, Trace* trace,
) except -1 nogil:
    """Start a trace from the best model among these points, if that is promising.

    One that is held to a finite `widest` band need show no more promise than that.
    """
    cdef Problem local = problem[0]
    cdef Pool pool
    cdef int samples
    cdef double promise = PROMISING if widest == INFINITY else -INFINITY
    trace.problem = NULL
    local.widest = widest
    fill_pool(points, &random, &pool)
    if pool.block.count < problem.shape.sample_size + 3:
        return 0
    local.scene.reach = reach_of(&pool.block)
    if 0 < local.scene.reach < INFINITY:
        samples = <int>(SAMPLES_PER_POINT[problem.shape.is_closed] * pool.block.count)
        search(&local, &pool.block, max(samples, fewest_samples), random, &trace.band)
        if surprise_of(&local, &pool.block, &trace.band) > promise:
            start_trace(problem, &pool.block, trace)
    return 0


cdef int search_node(void* context, Py_ssize_t slot) except -1 nogil:
    cdef Round* job = <Round*>context
    cdef const Tree* tree = job.tree
    cdef const Node* node = &tree.nodes[job.first + slot]
    cdef Block whole = pair_block(tree.x + node.start, tree.y + node.start, node.stop - node.start)
    cdef uint64_t random = job.random + job.first + slot
    cdef int samples = FEWEST_SAMPLES
    cdef Points points
    job.finds[slot].problem = NULL
    if whole.count < job.smallest:
        return 0
    if node == tree.nodes:
        samples = WHOLE_CLOUD_SAMPLES[job.sought.shape.is_closed]
    view_block(&whole, &points)
    points.keep = tree.seeding + node.start
    random = next_random(&random)
    return search_points(job.sought, &points, samples, INFINITY, random, &job.finds[slot])


cdef int is_shape(Survey* survey, const Round* job, Trace* trace) except -1 nogil:
    cdef bint is_rival = trace.problem == job.rival
    cdef const Problem* other = job.sought if is_rival else job.rival
    if trace.problem.shape.is_closed:
        if not is_bent(survey, trace, other, is_rival) or breaks_bounds(survey, trace):
            return False
    return beats_chance(survey, trace)


cdef int consider(
    Survey* survey, const Round* job, Trace* trace, List* proposed
) except -1 nogil:
    """Grow a find, and propose it if it is a shape. A hollow band is tried as two shapes too."""
    cdef Points unused
    cdef Trace half
    cdef bint hollow
    cdef int side
    choose_band(survey, trace, trace.band.threshold, &unused)
    if is_covered(survey, trace, KNOWN_WIDTH) or not grow(survey, trace, KNOWN_WIDTH):
        return 0
    note_cover(survey, trace)
    hollow = is_hollow(&survey.strip, trace)
    if is_shape(survey, job, trace) and trace.band.count >= job.smallest:
        add_trace(proposed, trace)
    for side in range(2 if hollow else 0):
        half = trace[0]
        half.band.model.level += trace.rms if side else -trace.rms
        half.band.threshold = max(HALF_BAND * trace.rms, half.band.narrowest)
        if grow(survey, &half, 0) and is_shape(survey, job, &half):
            add_trace(proposed, &half)
    return 0


cdef int propose(Survey* survey, Round* job, List* proposed) except -1 nogil:
    cdef int nodes = survey.tree.node_count
    cdef int count, slot
    memset(survey.cover, 0, sizeof(float) * survey.tree.count)
    job.first = 0
    while job.first < nodes:
        count = min(nodes - job.first, <int>NODES_AT_ONCE)
        run_tasks(search_node, job, count, 0 if job.smallest else NODE_NANOSECONDS * count)
        for slot in range(count):
            if job.finds[slot].problem != NULL:
                consider(survey, job, &job.finds[slot], proposed)
        job.first += count
        check_interrupt()
    return 0


cdef int by_count(const void* a, const void* b) noexcept nogil:
    cdef double first = (<const Trace*>a).band.count
    cdef double second = (<const Trace*>b).band.count
    return (first < second) - (first > second)


cdef int by_rank(const void* a, const void* b) noexcept nogil:
    cdef double first = (<const Trace*>a).rank
    cdef double second = (<const Trace*>b).rank
    return (<const Trace*>a).waits - (<const Trace*>b).waits or (first < second) - (first > second)


cdef void put_in_order(Survey* survey, List* proposed) noexcept nogil:
    """Sort by rank, with the traces that must wait last."""
    cdef double widths[BLOCK]
    cdef int sampled = <int>min(proposed.count, <Py_ssize_t>BLOCK)
    cdef Points unused
    cdef Trace* trace
    cdef double usual
    cdef int k
    if not proposed.count:
        return
    for k in range(sampled):
        widths[k] = trace_at(proposed, k * proposed.count // sampled).band.threshold
    usual = quantile(widths, sampled, 0.5)
    memset(survey.cover, 0, sizeof(float) * survey.tree.count)
    for k in range(proposed.count):
        trace = trace_at(proposed, k)
        choose_band(survey, trace, trace.band.threshold, &unused)
        note_cover(survey, trace)
    for k in range(proposed.count):
        trace = trace_at(proposed, k)
        choose_band(survey, trace, trace.band.threshold, &unused)
        trace.waits = is_covered(survey, trace, PART_WIDTH) or (
            proposed.count >= CROWD and trace.band.threshold > STOUT * usual
        )
    qsort(proposed.items, proposed.count, sizeof(Trace), by_rank)


cdef int take_points(Survey* survey, const Trace* trace, List* found) except -1 nogil:
    cdef const Strip* strip = &survey.strip
    cdef double halo = max(trace.band.threshold, HALO * noise_band(trace))
    cdef Points unused
    cdef int i
    choose_band(survey, trace, halo, &unused)
    for i in range(strip.count):
        if strip.chosen[i]:
            survey.tree.seeding[strip.member[i]] = 0
            survey.tree.free[strip.member[i]] = fabs(strip.residual[i]) > trace.band.threshold
    return add_trace(found, trace)


cdef int challenge(
    Survey* survey, const Round* job, const Trace* trace, double width, double widest, Trace* rival
) except -1 nogil:
    """Look among the points within `width` for a shape of the other kind that outranks this."""
    cdef uint64_t random = next_random(&survey.random)
    cdef Points near
    choose_band(survey, trace, width, &near)
    search_points(job.rival, &near, RIVAL_SAMPLES, widest, random, rival)
    return (
        rival.problem != NULL
        and grow(survey, rival, 0)
        and is_shape(survey, job, rival)
        and rival.rank > trace.rank
        and not is_strung(survey, rival, job.sought)
    )


cdef int find_rival(
    Survey* survey, const Round* job, const Trace* trace, Trace* rival
) except -1 nogil:
    cdef double threshold = trace.band.threshold
    cdef double length = trace.high - trace.low
    cdef Trace longer = trace[0]
    if challenge(survey, job, trace, threshold, RIVAL_WIDTH * threshold, rival):
        return True
    if trace.problem.shape.is_closed:  # ranges that were rounded put exact arcs on a scanned wall
        return challenge(survey, job, trace, threshold, INFINITY, rival)
    # Likewise, pixels put exact runs on a circle, whose bend shows only beyond their ends.
    longer.low, longer.high = trace.low - length, trace.high + length
    return length < LONGEST_RUN * 2 * trace.grain and challenge(
        survey, job, &longer, length, INFINITY, rival
    )


cdef int claim(Survey* survey, const Round* job, Trace* trace, List* found) except -1 nogil:
    """Let the trace take what points are left to it, unless a rival explains them better."""
    cdef double rank = trace.rank
    cdef Points inliers
    cdef Trace rival
    while True:
        if choose_band(survey, trace, trace.band.threshold, &inliers) < trace.band.count:
            if not (grow(survey, trace, 0) and is_shape(survey, job, trace)):
                return 0
            if trace.rank < RANK_KEPT * rank:
                return 0
        if not find_rival(survey, job, trace, &rival):
            return 0 if is_strung(survey, trace, job.rival) else take_points(survey, trace, found)
        take_points(survey, &rival, found)


cdef int find_traces(
    Survey* survey, const Problem* sought, const Problem* rival, List* found
) except -1 nogil:
    """Go on until a round finds nothing, and list the fullest first."""
    cdef List proposed = List(NULL, 0, 0)
    cdef Round job
    cdef int _, before, k
    job.tree, job.sought, job.rival = &survey.tree, sought, rival
    job.smallest = MAJOR if survey.tree.count > 2 * MAJOR else 0
    try:
        for _ in range(MOST_ROUNDS):
            before = found.count
            proposed.count = 0
            job.random = next_random(&survey.random)
            build_tree(&survey.tree, job.random)
            propose(survey, &job, &proposed)
            put_in_order(survey, &proposed)
            for k in range(proposed.count):
                if not (trace_at(&proposed, k).waits and found.count > before):
                    claim(survey, &job, trace_at(&proposed, k), found)
                if k % 64 == 63:
                    check_interrupt()
            if found.count == before:
                if not job.smallest:
                    break
                job.smallest = 0
    finally:
        free(proposed.items)
    if found.count:
        qsort(found.items, found.count, sizeof(Trace), by_count)
    if found.count > 1 and sought.shape.is_closed and not sought.options.threshold:
        join_arcs(survey, trace_at(found, 0), found.count)
        qsort(found.items, found.count, sizeof(Trace), by_count)
    return 0
