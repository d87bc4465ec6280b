"""Choose the threshold: residuals near a model are Gaussian noise plus uniform clutter.

Expectation-maximisation refines the model, the noise and the clutter's density together. The
threshold is where a point is as likely the one as the other.
"""

from libc.math cimport INFINITY, M_PI, fabs, log, sqrt

from fastfit._core.base.selection cimport quantile
from fastfit._core.data.points cimport kernels
from fastfit._core.robust.evidence cimport (
    CROWDED,
    FLANK_REACH,
    SECTORS,
    Tally,
    sector_of,
    tally_band,
)
from fastfit._core.robust.pool cimport SCORED, Pool, select_band, select_pool
from fastfit._core.robust.problem cimport find_places, narrowest_band, sector_length
from fastfit._core.robust.refit cimport match_threshold, refit_band, refit_weighted
from fastfit._kernels.point_table cimport PADDED, Mixture, MixtureSums, Model

# Clutter is counted within this many sigmas: wide enough to see some, near enough to be local.
cdef double WINDOW = 12
# Even a window with no clutter in it is taken to hold this much.
cdef double PRIOR_CLUTTER = 0.25
# The first sigma is the given band over this. Starting wide avoids settling on a chance core.
cdef double FIRST_SIGMAS = 1.8
cdef double FEWEST_SIGMAS = 2.5
# If the mixture cuts at under this many sigmas, the clutter is dense, and a few cuts that differ by
# this share are tried.
cdef double CLUTTERED = 2.9
cdef double CUT_SPACING = 0.06
# The relative change of sigma at which the threshold has stopped mattering.
cdef double SETTLED = 0.008
cdef int MOST_ROUNDS = 40
# Sigma may grow from the first by this factor, which stops a slide into a crowd nearby.
cdef double MOST_GROWTH = 1.5
# A point is a stray if it lies this many times as far along the shape as nine tenths of the points.
cdef double FAR = 10
# A stretch of a closed shape is empty if it is no fuller than the clutter, and holds under this
# share of what a usual stretch does.
cdef double EMPTY = 0.25


cdef inline double odds_of(double inliers, double clutter, double window) noexcept nogil:
    return (clutter + PRIOR_CLUTTER) / (2 * window) * sqrt(2 * M_PI) / inliers


cdef inline double student_factor(double sigmas, double freedom) noexcept nogil:
    """Widen a normal quantile for a sigma that was estimated, by Fisher's first term."""
    return 1 + (sigmas * sigmas + 1) / (4 * freedom)


cdef inline double sigmas_at(double odds) noexcept nogil:
    return sqrt(max(-2 * log(odds), FEWEST_SIGMAS * FEWEST_SIGMAS))


cdef double clean_cut(double count, double freedom) noexcept nogil:
    """Return the threshold, in sigmas, for points with no clutter among them."""
    cdef double sigmas = sigmas_at(odds_of(count, 0, WINDOW))
    return sigmas * student_factor(sigmas, freedom)


cdef void balance_sectors(
    const Problem* problem, const Candidate* candidate, Pool* near
) noexcept nogil:
    """Drop the clutter on a closed shape's empty stretches, and thin out its crowded sectors.

    The one has great leverage and the other great weight, so either would hold the model there.
    """
    cdef double per_sector = 1 / sector_length(problem, &candidate.model)
    cdef double residuals[PADDED]
    cdef double places[PADDED]
    cdef double shares[SECTORS]  # of each sector's points that are kept
    cdef double owed[SECTORS]
    cdef double inside = 0
    cdef double crowding = 0  # how many others a point shares its sector with
    cdef double clutter, most
    cdef int occupied = 0
    cdef int whole = 0
    cdef int around, sector, i
    cdef Tally tally
    problem.shape.residuals(&near.block, &candidate.model, residuals)
    find_places(problem, &near.block, &candidate.model, places)
    tally_band(residuals, places, near.block.count, candidate.threshold, 1 / per_sector, &tally)
    for i in range(SECTORS):
        inside += tally.inside[i]
        crowding += tally.inside[i] * (tally.inside[i] - 1)
        shares[i] = tally.below[i] + tally.above[i]
    clutter = (quantile(shares, SECTORS, 0.5) + 0.5) / (FLANK_REACH - 1)
    for i in range(SECTORS):
        around = tally.inside[(i + SECTORS - 1) % SECTORS] + tally.inside[i]
        around += tally.inside[(i + 1) % SECTORS]
        around = min(around, 3 * tally.inside[i])
        shares[i] = around > 3 * min(2 + 2 * clutter, EMPTY * crowding / inside)
        owed[occupied] = tally.inside[i]
        occupied += shares[i] > 0
    most = CROWDED * (quantile(owed, occupied, 0.5) + 1)
    for i in range(SECTORS):
        shares[i] *= most / max(<double>tally.inside[i], most)
        whole += shares[i] == 1
        owed[i] = 0.5
    if occupied and whole < SECTORS:
        for i in range(near.block.count):
            sector = sector_of(places[i] * per_sector)
            owed[sector] += shares[sector]
            near.storage.keep[i] = owed[sector] >= 1
            owed[sector] -= near.storage.keep[i]
        select_pool(&near.block, near.storage.keep, near)


cdef void drop_far_places(const Problem* problem, const Model* model, Pool* near) noexcept nogil:
    """Drop strays that lie far along an open shape, for the fit would pass through any one."""
    cdef double places[PADDED]
    cdef double sizes[PADDED]
    cdef int count = near.block.count
    cdef double limit
    cdef int i
    find_places(problem, &near.block, model, places)
    if kernels.largest(places, count) > FAR * problem.span:
        for i in range(count):
            sizes[i] = fabs(places[i])
        limit = FAR * max(quantile(sizes, count, 0.9), problem.span)
        select_band(&near.block, places, limit, True, near)


cdef int readmit(const Problem* problem, const Block* whole, Candidate* candidate) except -1 nogil:
    """Take the fit of all the points, if the band holds them all.

    A good point far beyond the rest misses their model by that model's own error.
    """
    cdef double residuals[PADDED]
    cdef Model model = candidate.model
    if not refit_band(problem, whole, INFINITY, &model):
        problem.shape.residuals(whole, &model, residuals)
        if kernels.all_within(residuals, whole.count, -candidate.threshold, candidate.threshold):
            candidate.model = model
    return 0


cdef int settle(const Problem* problem, const Block* whole, Candidate* candidate) except -1 nogil:
    """Refine the candidate's model, and replace its threshold and its count of points inside."""
    cdef double narrowest = narrowest_band(problem, &candidate.model)
    cdef double sigma = max(candidate.threshold, narrowest) / FIRST_SIGMAS
    cdef double least_sigma = max(narrowest / 5, 1e-15 * sigma)
    cdef double most_sigma = MOST_GROWTH * sigma
    cdef double width = 2 * WINDOW * sigma  # points farther away can never matter
    cdef double residuals[PADDED]
    cdef double shares[PADDED]
    cdef Mixture mixture
    cdef MixtureSums sums
    cdef double freedom = INFINITY
    cdef double before, sigmas
    cdef Pool near
    cdef const Block* pool = &near.block
    cdef int turn
    problem.shape.residuals(whole, &candidate.model, residuals)
    select_band(whole, residuals, width, True, &near)
    before = kernels.support(residuals, whole.count, 2 * candidate.threshold)
    if problem.shape.is_closed:
        balance_sectors(problem, candidate, &near)
    else:
        drop_far_places(problem, &candidate.model, &near)
    mixture.odds = odds_of(max(before, 1.0), max(pool.count - before, 0.0), 2 * WINDOW)
    for turn in range(MOST_ROUNDS):
        problem.shape.residuals(pool, &candidate.model, residuals)
        mixture.inverse_sigma = 1 / (sigma * student_factor(1, freedom))
        mixture.window = min(max(width * mixture.inverse_sigma, FEWEST_SIGMAS), WINDOW)
        kernels.memberships(residuals, pool.count, &mixture, shares, &sums)
        freedom = max(sums.inliers - problem.shape.parameters, 1.0)
        mixture.odds = odds_of(sums.inliers, sums.points - sums.inliers, mixture.window)
        before = sigma
        sigma = max(sqrt(sums.squares / freedom) / mixture.inverse_sigma, least_sigma)
        sigma = min(sigma, most_sigma)
        refit_weighted(problem, pool, shares, &candidate.model)
        if turn > 0 and fabs(sigma - before) <= SETTLED * sigma:
            break
    sigmas = sigmas_at(mixture.odds)
    candidate.threshold = max(sigma * sigmas * student_factor(sigmas, freedom), narrowest)
    candidate.inside = sums.inliers
    if sigmas < CLUTTERED and whole.count <= SCORED:
        match_threshold(problem, pool, CUT_SPACING, candidate)
    elif whole.count - sums.inliers < 2 * problem.shape.parameters:
        readmit(problem, whole, candidate)
    return 0
