"""The consensus loop: solve minimal samples, judge each model, and optimise the best locally."""

from libc.math cimport fabs

from fastfit._core.base.random cimport random_below
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.robust.judge cimport judge, smallest_rival
from fastfit._core.robust.pool cimport Pool, scored_part, select_band
from fastfit._core.robust.refit cimport refit_band
from fastfit._core.robust.sampling cimport (
    Sampler,
    draw_model,
    draw_neighbourhood,
    samples_needed,
    start_sampler,
)
from fastfit._core.shapes.descriptor cimport LARGEST_SAMPLE, Metric
from fastfit._kernels.point_table cimport PADDED, Model

# The search goes on until it would have found a shape that holds this share of the points; half
# of it if the threshold is given.
cdef double SMALLEST_SHARE = 0.15
# Samples are drawn in rounds, and only a round's best is optimised.
cdef int ROUND = 12
# A rough model of a shape scores at least this share of what it will once it is optimised.
cdef double PROMISING = 0.7
# Local optimisation refits a wider band, so that a model can grow along its shape...
cdef double GROWTH = 1.5
# ... for as long as that raises its gain by this factor.
cdef double WORTH_REFITTING = 1.03
# The smallest neighbourhood from which local samples are drawn; the largest is 8 times as full.
cdef int NEIGHBOURS = 16
# A best model with this many points needs no second opinion from the rest of a large pool.
cdef int AMPLE = 100

cdef enum:
    SHORTLIST = 4  # leaders kept for the whole pool to choose from


cdef struct Search:
    Sampler sampler
    Block scored
    double record  # the gain that a sample must beat to be optimised
    Candidate leaders[SHORTLIST]  # best first
    Pool rest  # the scored points outside the best's band


cdef int optimise(const Problem* problem, const Block* block, Candidate* candidate) except -1 nogil:
    cdef Candidate trial
    cdef double before = 0
    while candidate.gain > WORTH_REFITTING * before:
        before = candidate.gain
        trial.model = candidate.model
        if refit_band(problem, block, GROWTH * candidate.threshold, &trial.model):
            break
        if judge(problem, block, before, True, &trial):
            candidate[0] = trial
    return 0


cdef void shortlist(const Candidate* candidate, Candidate* leaders) noexcept nogil:
    cdef int place = SHORTLIST - 1
    if candidate.gain > leaders[place].gain:
        while place > 0 and leaders[place - 1].gain < candidate.gain:
            leaders[place] = leaders[place - 1]
            place -= 1
        leaders[place] = candidate[0]


cdef bint run_round(
    const Problem* problem, const Block* source, int samples, Search* state
) except -1 nogil:
    """Draw samples from the source; return whether they led to a new best."""
    cdef double residuals[PADDED]
    cdef int chosen[LARGEST_SAMPLE]
    cdef double best = state.leaders[0].gain
    cdef Candidate trial, leader
    cdef int _
    leader.gain = 0
    for _ in range(samples):
        if not draw_model(problem, source, &state.sampler, chosen, &trial.model):
            break
        if judge(problem, &state.scored, max(state.record, leader.gain), False, &trial):
            leader = trial
    if leader.gain == 0:
        return False
    state.record = leader.gain
    optimise(problem, &state.scored, &leader)
    shortlist(&leader, state.leaders)
    state.record = min(state.record, PROMISING * state.leaders[0].gain)
    if not leader.gain > best:
        return False
    problem.shape.rough_residuals(&state.scored, &leader.model, residuals)
    select_band(&state.scored, residuals, leader.threshold, False, &state.rest)
    return True


cdef int run_local_round(const Problem* problem, const Block* pool, Search* state) except -1 nogil:
    """A small shape holds few of all the points, but many of those around it."""
    cdef int size = NEIGHBOURS << random_below(&state.sampler.random, 4)
    cdef int attempts = state.sampler.attempts_left
    cdef Pool near
    cdef bint improved
    draw_neighbourhood(pool, &state.rest.block, size, &state.sampler.random, &near)
    if near.block.count <= problem.shape.sample_size:
        return False
    state.sampler.attempts_left = 4 * ROUND  # these points may fix no model at all
    improved = run_round(problem, &near.block, ROUND, state)
    state.sampler.attempts_left = attempts
    return improved


cdef int sample_adaptively(const Problem* problem, const Block* pool, Search* state) except -1 nogil:
    """Draw from all the points until the best is surely found, then look for a rival in the rest.

    A rival can win with fewer points, for the best may be a crowd that earns little.
    """
    cdef double least = SMALLEST_SHARE / 2 if problem.options.threshold else SMALLEST_SHARE
    cdef int size = problem.shape.sample_size
    cdef int count = state.scored.count
    cdef int most = samples_needed(least * count, count, size)
    cdef bint has_neighbours = problem.shape.is_closed and pool.count > 2 * NEIGHBOURS
    cdef const Block* rest = &state.rest.block
    cdef int of_all = most
    cdef int of_rest = 0
    cdef int drawn = 0
    cdef int drawn_of_all = 0
    cdef double rival
    cdef bint improved
    state.sampler = start_sampler(state.sampler.random, 2 * most)
    while (drawn_of_all < of_all or drawn < of_rest) and state.sampler.attempts_left:
        if drawn_of_all < of_all:
            improved = run_round(problem, pool, ROUND, state)
            drawn_of_all += ROUND
        else:
            improved = run_round(problem, rest, ROUND, state)
        drawn += ROUND
        if has_neighbours and rest.count and drawn > 4 * ROUND:
            improved |= run_local_round(problem, pool, state)
        if improved:
            rival = smallest_rival(problem, state.leaders, count)
            of_all = min(most, samples_needed(state.leaders[0].inside, count, size))
            of_rest = 0
            if rest.count > max(rival, size):
                of_rest = samples_needed(max(rival, least * rest.count), rest.count, size)
                of_rest = min(most, of_rest + of_all)
        if drawn_of_all % (64 * ROUND) == 0:
            check_interrupt()
    return 0


cdef int search(
    const Problem* problem, Block* pool, uint64_t random, Candidate* best
) except -1 nogil:
    """Find the model of the highest gain, which is zero if there is none.

    The pool is cut down to the points that the best was judged on.
    """
    cdef int left = problem.options.samples
    cdef Candidate* leader
    cdef Search state
    cdef int i
    state.sampler = start_sampler(random, left)
    state.scored = state.rest.block = scored_part(pool)
    state.record = 0
    for i in range(SHORTLIST):
        state.leaders[i].gain = 0
    if not left:
        sample_adaptively(problem, pool, &state)
    while left > 0:
        run_round(problem, pool, min(left, 64 * ROUND), &state)
        left -= 64 * ROUND
        if left > 0:
            check_interrupt()
    best[0] = state.leaders[0]
    if best.gain == 0 or best.inside >= AMPLE or state.scored.count == pool.count:
        pool.count = state.scored.count
        return 0
    best.gain = 0
    for i in range(SHORTLIST):
        leader = &state.leaders[i]
        if leader.gain > 0 and judge(problem, pool, PROMISING * best.gain, True, leader):
            optimise(problem, pool, leader)
            if leader.gain > best.gain:
                best[0] = leader[0]
    return 0


cdef int count_votes(
    const Problem* problem, const Block* pool, uint64_t random, const Candidate* winner
) noexcept nogil:
    """Draw a search's fixed samples again, and count those whose points are all inliers."""
    cdef Sampler sampler = start_sampler(random, problem.options.samples)
    cdef double residuals[PADDED]
    cdef int chosen[LARGEST_SAMPLE]
    cdef int votes = 0
    cdef Model model
    cdef bint agrees
    cdef int _, i
    problem.shape.residuals(pool, &winner.model, residuals)
    for _ in range(problem.options.samples):
        if not draw_model(problem, pool, &sampler, chosen, &model):
            break
        agrees = True
        for i in range(problem.shape.sample_size):
            agrees &= fabs(residuals[chosen[i]]) <= winner.threshold
        votes += agrees
    return votes
