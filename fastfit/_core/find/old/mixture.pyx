"""Choose the threshold: residuals near a model are Gaussian noise plus uniform clutter.

Expectation-maximisation refines the model, the noise and the clutter's density together. The
threshold is where a point is as likely the one as the other.
"""

from libc.math cimport INFINITY, M_PI, erf, exp, fabs, log, sqrt

from fastfit._core.base.types cimport Fit, Options, Points, Status
from fastfit._core.data.points cimport kernels, view_block
from fastfit._core.find.old.consensus cimport refit_band
from fastfit._core.find.old.pool cimport Pool
from fastfit._core.find.old.stretch cimport select_stretch
from fastfit._kernels.point_table cimport (
    PADDED,
    PLANE,
    UNWEIGHTED,
    WEIGHTED,
    Mixture,
    MixtureSums,
    Model,
)

# Clutter is counted within this many sigmas: wide enough to see some, near enough to be local.
cdef double WINDOW = 12
# Points this many first windows away can never matter.
cdef double NEAR = 2
# Even a window with no clutter in it is taken to hold this much.
cdef double PRIOR_CLUTTER = 0.25
# The first sigma is the searched band over this. Starting wide avoids settling on a chance core.
cdef double FIRST_SIGMAS = 1.8
cdef double FEWEST_SIGMAS = 2.5
# Clutter that brings the threshold under this many sigmas is dense. Other cuts are then tried.
cdef double CLUTTERED = 2.9
cdef double CUT_SPACING = 0.06
cdef int CUTS_BELOW = 3
cdef int CUTS_ABOVE = 4
cdef int READMITTED = 3
cdef int MOST_ROUNDS = 40
# The relative change of sigma at which the threshold has stopped mattering.
cdef double SETTLED = 0.008
# A threshold that cuts through the noise hides it; this caps how far the variance is inflated.
cdef double LEAST_VARIANCE_SEEN = 0.1


cdef inline double odds_of(double inliers, double clutter, double window) noexcept nogil:
    return (clutter + PRIOR_CLUTTER) / (2 * window) * sqrt(2 * M_PI) / inliers


cdef inline double student_factor(double sigmas, double freedom) noexcept nogil:
    """Widen a normal quantile for a sigma that was estimated, by Fisher's first term."""
    return 1 + (sigmas * sigmas + 1) / (4 * freedom)


cdef int refit_weighted(
    const Problem* problem, const Block* pool, const double* shares, Candidate* candidate
) except -1 nogil:
    cdef Options options = problem.options
    cdef Block weighted = pool[0]
    cdef Points points
    cdef Fit fit
    weighted.extras = WEIGHTED
    weighted.values[PLANE] = shares
    view_block(&weighted, &points)
    options.draft = True
    if problem.shape.fit(&points, &options, &fit) == Status.OK:
        candidate.model = fit.model
    return 0


cdef int match_threshold(
    const Problem* problem, const Block* pool, Candidate* candidate
) except -1 nogil:
    """Move the threshold a little, to where a plain fit of the inliers best matches the mixture's.

    In dense clutter a hard cut wastes accuracy, and which cut wastes least is down to luck.
    """
    cdef double residuals[PADDED]
    cdef double moved[PADDED]
    cdef double middle = candidate.threshold
    cdef double least = INFINITY
    cdef double threshold, distance
    cdef Model model
    cdef int step, i
    problem.shape.residuals(pool, &candidate.model, residuals)
    for step in range(-CUTS_BELOW, CUTS_ABOVE + 1):
        threshold = middle * (1 + step * CUT_SPACING)
        if threshold < candidate.narrowest:
            continue
        if refit_band(problem, pool, residuals, threshold, &model):
            continue
        problem.shape.residuals(pool, &model, moved)
        if refit_band(problem, pool, moved, threshold, &model):
            continue
        problem.shape.residuals(pool, &model, moved)
        for i in range(pool.count):
            moved[i] -= residuals[i]
        distance = kernels.absolute_sum(moved, pool.count)
        if distance < 0.999 * least:  # two cuts often keep the same points
            least, candidate.threshold = distance, threshold
    return 0


cdef int readmit(const Problem* problem, const Block* whole, Candidate* candidate) except -1 nogil:
    """Take the fit of all the points, if only a few lie outside the band and it holds them all.

    A good point far beyond the rest misses their model by that model's own error.
    """
    cdef double residuals[PADDED]
    cdef int outside = 0
    cdef Model model
    cdef int i
    problem.shape.residuals(whole, &candidate.model, residuals)
    for i in range(whole.count):
        outside += fabs(residuals[i]) > candidate.threshold
    if 0 < outside <= READMITTED and not refit_band(problem, whole, residuals, INFINITY, &model):
        problem.shape.residuals(whole, &model, residuals)
        if kernels.all_within(residuals, whole.count, -candidate.threshold, candidate.threshold):
            candidate.model = model
    return 0


cdef int settle(
    const Problem* problem, const Block* whole, double width, Candidate* candidate
) except -1 nogil:
    """Refine the candidate's model, and replace its threshold, by the points within `width`."""
    cdef double residuals[PADDED]
    cdef double shares[PADDED]
    cdef double sigma = candidate.threshold / FIRST_SIGMAS
    cdef double least_sigma = max(candidate.narrowest / 5, 1e-15 * sigma)
    cdef Mixture mixture
    cdef MixtureSums sums
    cdef double freedom = 1
    cdef double before, sigmas
    cdef Pool near
    cdef const Block* pool = &near.block
    cdef int turn
    width = min(width, NEAR * WINDOW * sigma)
    select_stretch(problem, whole, candidate, width, &near)
    mixture.odds = odds_of(candidate.count, max(pool.count - candidate.count, 0.0), width / sigma)
    for turn in range(MOST_ROUNDS):
        problem.shape.residuals(pool, &candidate.model, residuals)
        mixture.inverse_sigma = 1 / (sigma * student_factor(1, freedom) if turn else sigma)
        mixture.window = min(max(width * mixture.inverse_sigma, FEWEST_SIGMAS), WINDOW)
        kernels.memberships(residuals, pool.count, &mixture, shares, &sums)
        freedom = max(sums.inliers - problem.shape.sample_size, 1.0)
        mixture.odds = odds_of(sums.inliers, sums.points - sums.inliers, mixture.window)
        before = sigma
        sigma = max(sqrt(sums.squares / freedom) / mixture.inverse_sigma, least_sigma)
        if pool.extras == UNWEIGHTED:
            refit_weighted(problem, pool, shares, candidate)
        else:
            refit_band(problem, pool, residuals, 3 * sigma, &candidate.model)
        if turn > 0 and fabs(sigma - before) <= SETTLED * sigma:
            break
    sigmas = sqrt(max(-2 * log(mixture.odds), FEWEST_SIGMAS * FEWEST_SIGMAS))
    candidate.threshold = max(sigma * sigmas * student_factor(sigmas, freedom), candidate.narrowest)
    if sigmas < CLUTTERED and problem.is_whole:
        match_threshold(problem, pool, candidate)
    elif problem.is_whole:
        readmit(problem, whole, candidate)
    return 0


cdef double truncation_factor(double rms, double threshold) noexcept nogil:
    """Return what a fit's variance must be multiplied by, for having seen only its own inliers.

    Cutting Gaussian noise at c sigmas leaves the share v = 1 - 2 c pdf(c) / (2 cdf(c) - 1) of its
    variance. The residuals understate sigma^2 by v, and the fit varies 1 / v more.
    """
    cdef double seen = 1
    cdef double before, c
    cdef int _
    if not 8 * rms > threshold:
        return 1
    for _ in range(100):
        c = threshold / rms * sqrt(seen)
        before = seen
        seen = 1 - c * sqrt(2 / M_PI) * exp(-0.5 * c * c) / erf(c / sqrt(2))
        if before - seen < 1e-4 or seen < LEAST_VARIANCE_SEEN:
            break
    seen = max(seen, LEAST_VARIANCE_SEEN)
    return 1 / (seen * seen)
