"""The consensus loop: solve small samples, judge each model, and polish the promising ones."""

from libc.math cimport log, log1p

from fastfit._core.base.random cimport random_below
from fastfit._core.base.types cimport Fit, Options, Points, Status
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.data.points cimport kernels, view_block
from fastfit._core.find.old.judge cimport discount_clumps, judge
from fastfit._core.find.old.pool cimport SCORED
from fastfit._core.shapes.descriptor cimport LARGEST_SAMPLE
from fastfit._kernels.point_table cimport PADDED

# The accepted chance that no sample was all inliers.
cdef double MISS = 1e-3
# Of the samples that are all inliers, this share is spread widely enough to lead to the shape.
cdef double USEFUL = 0.6
# A band this many times as crowded as chance loses only to a fuller one. A vaguer band may lose to
# a thinner one with fewer points.
cdef double SHARP = 7
# A rough guess at a wide band scores nearly as well as the best, and a rough guess at a thin one
# does not. So while the best is this vague, guesses with this share of its gain are polished.
cdef double VAGUE = 0.6
cdef double VAGUE_RECORD = 0.6
# Samples are drawn in rounds, and only a round's best is polished. A fixed number needs no early
# answer, so its rounds are long.
cdef int ROUND = 12
cdef int FIXED_ROUND = 768
# Samples that fix no allowed model are drawn again, this many times as often at most.
cdef int ATTEMPTS_PER_SAMPLE = 30
# A fixed number is a promise, so it gets more attempts.
cdef int SPARE_ATTEMPTS = 10000
# A polishing refit takes in a wider band, so that a model can grow along its shape.
cdef double GROWTH = 1.5
# Once the record is clear, a rival first gets a glimpse: points enough to hold this many of the
# record holder's. It is judged in full only if a band somewhat wider holds a fair part of that.
cdef double CLEAR_RECORD = 40
cdef double UNCLUMPED = 0.9  # a clumpy record can fall to a rival with far fewer points
cdef double GLIMPSE_INLIERS = 18
cdef double GLIMPSE_WIDTH = 2
cdef double GLIMPSE_SLACK = 0.6
# This many inliers fix the noise to 7%, so the rest of a large pool need not be looked at.
cdef int AMPLE = 100
cdef double CLOSE_RIVAL = 0.6
cdef int MOST_POLISHES = 8
cdef double WORTH_POLISHING_AGAIN = 1.05

cdef enum:
    SHORTLIST = 4  # leaders kept for the whole pool to choose from


cdef Sampler start_sampler(uint64_t random, int samples, bint fixed) noexcept nogil:
    return Sampler(random, ATTEMPTS_PER_SAMPLE * samples + (SPARE_ATTEMPTS if fixed else 0))


cdef bint draw_model(
    const Problem* problem, const Block* block, Sampler* sampler, int* chosen, Model* model
) noexcept nogil:
    """Draw points until they fix a model; return false once the attempts are used up."""
    cdef int i
    while sampler.attempts_left > 0:
        sampler.attempts_left -= 1
        for i in range(problem.shape.sample_size):  # a repeated point fixes no model
            chosen[i] = random_below(&sampler.random, block.count)
        if problem.shape.through_sample(block, chosen, &problem.options, model):
            return True
    return False


cdef int samples_needed(double share, int sample_size, int count) noexcept nogil:
    """Return how many samples find a shape that holds this share of `count` points."""
    cdef double inliers = max(share * count, sample_size + 1.0)
    cdef double hit = USEFUL
    cdef int i
    for i in range(sample_size):
        hit *= min((inliers - i) / (count - i), 1.0)
    return max(ROUND, <int>(log(MISS) / log1p(-hit)))


cdef int refit_band(
    const Problem* problem, const Block* block, const double* residuals, double width, Model* model
) except -1 nogil:
    """Fit a draft model to the points within `width`, and leave the old one if that fails."""
    cdef Options options = problem.options
    cdef unsigned char inside[PADDED]
    cdef Points band
    cdef Fit fit
    cdef int status
    options.draft = True
    view_block(block, &band)
    kernels.flag(residuals, block.count, width, inside)
    band.keep = inside
    status = problem.shape.fit(&band, &options, &fit)
    if status == Status.OK:
        model[0] = fit.model
    return status


cdef int polish(
    const Problem* problem, const Block* block, Candidate* candidate, double* residuals
) except -1 nogil:
    """Refit while it helps. `residuals` come in as the candidate's, and are overwritten."""
    cdef Candidate trial
    cdef double before
    cdef int _
    for _ in range(MOST_POLISHES):
        if refit_band(problem, block, residuals, GROWTH * candidate.threshold, &trial.model):
            break
        before = candidate.gain
        judge(problem, block, &trial, residuals)
        if trial.gain > before:
            discount_clumps(problem, block, residuals, &trial)
        if trial.gain > before:
            candidate[0] = trial
        if trial.gain <= WORTH_POLISHING_AGAIN * before:
            break
    return 0


cdef int reconsider(
    const Problem* problem, const Block* block, Candidate* candidate
) except -1 nogil:
    """Judge and polish a model that was found on other points."""
    cdef double residuals[PADDED]
    judge(problem, block, candidate, residuals)
    if candidate.gain > 0:
        discount_clumps(problem, block, residuals, candidate)
        polish(problem, block, candidate, residuals)
    return 0


cdef inline bint beats(
    const Problem* problem, const Block* scored, Candidate* trial, const Candidate* record
) noexcept nogil:
    """Judge the trial, no further than it takes to see that it falls short of the record."""
    cdef double residuals[PADDED]
    cdef Block glimpse = scored[0]
    if (
        scored.count == SCORED
        and min(record.gain, record.count) >= CLEAR_RECORD
        and record.spread_count >= UNCLUMPED * record.count
    ):
        glimpse.count = <int>(SCORED * GLIMPSE_INLIERS / record.count)
        problem.shape.rough_residuals(&glimpse, &trial.model, residuals)
        if (
            kernels.support(residuals, glimpse.count, GLIMPSE_WIDTH * record.threshold)
            < GLIMPSE_SLACK * GLIMPSE_INLIERS
        ):
            return False
    judge(problem, scored, trial, residuals)
    if trial.gain > record.gain:
        discount_clumps(problem, scored, residuals, trial)
    return trial.gain > record.gain


cdef int shortlist(const Candidate* candidate, Candidate* leaders, int count) noexcept nogil:
    """Put the candidate in its place among the leaders, best first; return how many there are."""
    cdef int place = count
    while place > 0 and leaders[place - 1].gain < candidate.gain:
        place -= 1
        if place + 1 < SHORTLIST:
            leaders[place + 1] = leaders[place]
    if place < SHORTLIST:
        leaders[place] = candidate[0]
    return min(count + 1, <int>SHORTLIST)


cdef int choose_on_all(
    const Problem* problem, const Block* pool, Candidate* leaders, int count, Candidate* best
) except -1 nogil:
    """Let the whole pool decide between leaders that its first points left close."""
    cdef double close = CLOSE_RIVAL * best.gain
    cdef int i
    best.gain = 0
    for i in range(count):
        if leaders[i].gain >= close:
            reconsider(problem, pool, &leaders[i])
            if leaders[i].gain > best.gain:
                best[0] = leaders[i]
    return 0


cdef inline double smallest_rival(
    const Problem* problem, const Candidate* best, int count
) noexcept nogil:
    """Return the least share of the points that a better model is taken to need."""
    cdef double share = best.spread_count / count
    if problem.options.threshold:
        return 0.5 * (best.gain / count + share)
    return share * min((share / best.expected - 1) / SHARP, 1.0) * best.spread_count / best.count


cdef int search(
    const Problem* problem, Block* pool, int most_samples, uint64_t random, Candidate* best
) except -1 nogil:
    """Find the model of the highest gain, which is zero if there is none.

    Unless the options fix the number of samples, it stops once a better model is unlikely.
    The pool is cut down to the points that the best was judged on.
    """
    cdef Sampler sampler = start_sampler(random, most_samples, problem.options.samples)
    cdef Block scored = pool[0]
    cdef double residuals[PADDED]
    cdef int chosen[LARGEST_SAMPLE]
    cdef int needed = most_samples
    cdef int drawn = 0
    cdef Candidate record  # the best unpolished model
    cdef Candidate trial, leader
    cdef Candidate leaders[SHORTLIST]
    cdef int kept = 0
    cdef double share
    cdef int stop
    scored.count = min(pool.count, <int>SCORED)
    best.gain = record.gain = record.count = record.threshold = 0
    while drawn < needed and sampler.attempts_left:
        stop = min(needed, drawn + (FIXED_ROUND if problem.options.samples else ROUND))
        leader.gain = 0
        while drawn < stop and draw_model(problem, pool, &sampler, chosen, &trial.model):
            drawn += 1
            if beats(problem, &scored, &trial, &record):
                leader = record = trial
        if drawn % FIXED_ROUND == 0:
            check_interrupt()
        if leader.gain == 0:
            continue
        problem.shape.rough_residuals(&scored, &leader.model, residuals)
        polish(problem, &scored, &leader, residuals)
        kept = shortlist(&leader, leaders, kept)
        best[0] = leaders[0]
        if not problem.options.samples:
            share = smallest_rival(problem, best, scored.count)
            if share < VAGUE * best.count / scored.count and not problem.options.threshold:
                record.gain = min(record.gain, VAGUE_RECORD * best.gain)
            needed = min(most_samples, samples_needed(share, problem.shape.sample_size, pool.count))
    if best.gain > 0 and best.count < AMPLE and scored.count < pool.count:
        choose_on_all(problem, pool, leaders, kept, best)
    else:
        pool.count = scored.count
    return 0
