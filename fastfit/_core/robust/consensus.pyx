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
from fastfit._core.robust.simpler cimport enrich, simplify
from fastfit._core.shapes.descriptor cimport LARGEST_SAMPLE
from fastfit._kernels.point_table cimport PADDED, Model

# The search goes on until it would have found a shape that holds this share of the points, or half
# of this share if a threshold is given.
cdef double SMALLEST_SHARE = 0.15
# Samples are drawn in rounds, and only a round's best is optimised.
cdef int ROUND = 12
# A sampled model is optimised if it has this share of the best gain so far. The model from a
# minimal sample of a true shape reaches about that share of its final gain.
cdef double PROMISING = 0.7
# Local optimisation refits a wider band, so that a model can grow along its shape...
cdef double GROWTH = 1.5
# ... for as long as that raises its gain by this factor.
cdef double WORTH_REFITTING = 1.03
# The smallest neighbourhood from which local samples are drawn; the largest is 8 times as full.
cdef int NEIGHBOURS = 16
# After this many rounds, a search for a closed shape adds samples from neighbourhoods. After as
# many again, it scores models on the whole pool and not only on its first part.
cdef int EASY_ROUNDS = 8
# Ctrl-C is checked after this many rounds. A fixed number of samples optimises only as often.
cdef int LONG_ROUND = 64
# A broad best band may hide a thinner, better shape. So the search plans its samples for a shape
# with at most this many times the fewest points that could win.
cdef double VAGUE = 2.5
# A closed shape whose gain is under both of these may be a few clumps on a circle. The search then
# goes on until it has drawn local samples too, however many points that shape holds.
cdef double AMPLE_GAIN = 60
cdef double AMPLE_GAIN_PER_POINT = 0.7

cdef enum:
    SHORTLIST = 4  # leaders kept for the whole pool to choose from


cdef struct Search:
    Sampler sampler
    Block scored
    double record  # the gain that a sample must beat to be optimised
    Candidate leaders[SHORTLIST]  # best first
    Pool rest  # the scored points outside the best's band
    int of_all, in_total  # samples to draw from all the points, and with those from the rest
    bint is_sure  # whether these samples would find any shape that beats the best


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


cdef bint promote(const Problem* problem, Candidate* leader, Search* state) except -1 nogil:
    """Optimise a promising model; return whether it is then the best."""
    cdef double best = state.leaders[0].gain
    cdef double residuals[PADDED]
    state.record = leader.gain
    optimise(problem, &state.scored, leader)
    shortlist(leader, state.leaders)
    if not problem.options.threshold:  # which scores a rough model nearly as it will end
        state.record = min(state.record, PROMISING * state.leaders[0].gain)
    if not leader.gain > best:
        return False
    problem.shape.rough_residuals(&state.scored, &leader.model, residuals)
    select_band(&state.scored, residuals, leader.threshold, False, &state.rest)
    return True


cdef bint run_round(
    const Problem* problem, const Block* source, int samples, Search* state
) except -1 nogil:
    """Draw samples from the source; return whether they led to a new best."""
    cdef int chosen[LARGEST_SAMPLE]
    cdef Candidate trial, leader
    cdef int _
    leader.gain = 0
    for _ in range(samples):
        if not draw_model(problem, source, &state.sampler, chosen, &trial.model):
            break
        if judge(problem, &state.scored, max(state.record, leader.gain), False, &trial):
            leader = trial
    return leader.gain > 0 and promote(problem, &leader, state)


cdef int run_local_round(const Problem* problem, const Block* pool, Search* state) except -1 nogil:
    """A small shape holds few of all the points, but many of those around it."""
    cdef int size = NEIGHBOURS << random_below(&state.sampler.random, 4)
    cdef int attempts = state.sampler.attempts_left
    cdef Pool near
    cdef bint improved
    cdef const Block* centres = pool
    if state.rest.block.count > size:
        centres = &state.rest.block
    draw_neighbourhood(pool, centres, size, &state.sampler.random, &near)
    if near.block.count <= problem.shape.sample_size:
        return False
    state.sampler.attempts_left = 4 * ROUND  # these points may fix no model at all
    improved = run_round(problem, &near.block, ROUND, state)
    state.sampler.attempts_left = attempts
    return improved


cdef int score_on_all(const Problem* problem, const Block* pool, Search* state) except -1 nogil:
    """Let the whole pool judge from now on, and choose afresh among the leaders."""
    cdef Candidate leaders[SHORTLIST]
    cdef int i
    state.scored, state.record = pool[0], 0
    for i in range(SHORTLIST):
        leaders[i] = state.leaders[i]
        state.leaders[i].gain = 0
    for i in range(SHORTLIST):
        if leaders[i].gain > 0 and judge(problem, pool, state.record, True, &leaders[i]):
            promote(problem, &leaders[i], state)
    return 0


cdef void plan_samples(const Problem* problem, Search* state) noexcept nogil:
    """A rival can win with fewer points than the best, which may be a crowd that earns little."""
    cdef double least = SMALLEST_SHARE / 2 if problem.options.threshold else SMALLEST_SHARE
    cdef const Candidate* best = state.leaders
    cdef int size = problem.shape.sample_size
    cdef int count = state.scored.count
    cdef int rest = state.rest.block.count
    cdef int most = samples_needed(least * count, count, size)
    cdef double ample = min(AMPLE_GAIN, AMPLE_GAIN_PER_POINT * count)
    cdef double rival
    state.of_all, state.in_total = most, 0
    if best.gain > 0:
        rival = smallest_rival(problem, best, count)
        state.of_all = min(most, samples_needed(min(best.inside, VAGUE * rival), count, size))
        if rest > max(rival, size):
            state.in_total = samples_needed(max(rival, least * rest), rest, size)
            state.in_total = min(most, state.in_total + state.of_all)
        if problem.shape.is_closed and not problem.options.threshold and best.gain < ample:
            state.of_all = max(state.of_all, 2 * EASY_ROUNDS * ROUND + 1)
    state.is_sure = max(state.of_all, state.in_total) < most


cdef int sample_adaptively(
    const Problem* problem, const Block* pool, Search* state
) except -1 nogil:
    """Draw from all the points until the best is surely found, then seek a rival in the rest."""
    cdef bint has_neighbours = problem.shape.is_closed and pool.count > 2 * NEIGHBOURS
    cdef int of_all = 0
    cdef int rounds = 0
    cdef bint improved
    plan_samples(problem, state)
    state.sampler = start_sampler(state.sampler.random, state.of_all)
    while of_all < state.of_all or rounds * ROUND < state.in_total:
        if of_all < state.of_all:
            improved = run_round(problem, pool, ROUND, state)
            of_all += ROUND
        else:
            improved = run_round(problem, &state.rest.block, ROUND, state)
        rounds += 1
        if rounds >= EASY_ROUNDS and has_neighbours:
            improved |= run_local_round(problem, pool, state)
        if rounds == 2 * EASY_ROUNDS and state.scored.count < pool.count and has_neighbours:
            score_on_all(problem, pool, state)
            of_all = rounds = 0
            improved = True
        if improved:
            plan_samples(problem, state)
        if rounds % LONG_ROUND == 0:
            check_interrupt()
    return 0


cdef int try_simpler(const Problem* problem, const Block* pool, Search* state) except -1 nogil:
    cdef Block judged = pool[0]
    cdef Problem simpler
    cdef Candidate found
    if simplify(problem, pool, &simpler):
        search(&simpler, &judged, state.sampler.random, &found)
        if found.gain > 0 and enrich(problem, &simpler, pool, &found):
            if judge(problem, &state.scored, 0, True, &found):
                promote(problem, &found, state)
    return 0


cdef int search(
    const Problem* problem, Block* pool, uint64_t random, Candidate* best
) except -1 nogil:
    """Find the model of the highest gain, which is zero if there is none.

    The pool is cut down to the points that the best was judged on.
    """
    cdef int left = problem.options.samples
    cdef Search state
    cdef int i
    state.sampler = start_sampler(random, left)
    state.scored = state.rest.block = scored_part(pool)
    state.record = 0
    for i in range(SHORTLIST):
        state.leaders[i].gain = 0
    if not left:
        sample_adaptively(problem, pool, &state)
        if not state.is_sure:
            try_simpler(problem, pool, &state)
    while left > 0:
        run_round(problem, pool, min(left, LONG_ROUND * ROUND), &state)
        left -= LONG_ROUND * ROUND
        if left > 0:
            check_interrupt()
    best[0], pool.count = state.leaders[0], state.scored.count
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
