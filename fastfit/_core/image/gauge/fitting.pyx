"""Fit a shape to the calipers' edges, and tell it from what texture or noise would give."""

from libc.math cimport M_PI, exp, fabs, log, sqrt
from libc.string cimport memset

from fastfit._core.base.types cimport Fit, Options, Points, Status, default_options
from fastfit._core.data.points cimport pair_block, plain_column, start_points
from fastfit._core.robust.fit cimport fit_robust
from fastfit._kernels.point_table cimport BLOCK, PLANE, UNWEIGHTED, WIDEST, Block, X, Y

# The least threshold, in pixels: a point this near the fit is no flaw, however well the rest agree.
cdef double LEAST_THRESHOLD = 0.25
# An outlier is read as a flaw in the part, so it must be this many rms residuals off.
cdef double OUTLIER_DEVIATIONS = 4
# Even among clutter the threshold is at least this many deviations, which holds 95% of the edge.
cdef double CORE_DEVIATIONS = 2
# Rounds of EM that separate an edge from clutter. On photographs of eyes, more change nothing.
cdef int CLUTTER_ROUNDS = 20
# A fit must be likelier than edges at random places by this log-likelihood for each parameter.
cdef double EVIDENCE_PER_PARAMETER = 2


cdef void find_residuals(const Shape* shape, Trace* trace) noexcept nogil:
    cdef Block block
    cdef int first = 0
    while first < trace.count:
        block = pair_block(trace.x + first, trace.y + first, min(<int>BLOCK, trace.count - first))
        shape.residuals(&block, &trace.fit.model, trace.residuals + first)
        first += BLOCK


cdef double residual_at(const Shape* shape, const Model* model, double x, double y) noexcept nogil:
    cdef double padded[3][WIDEST]  # x, y and the residual; kernels work on whole vectors
    memset(padded, 0, sizeof(padded))
    padded[0][0], padded[1][0] = x, y
    cdef Block block = pair_block(padded[0], padded[1], 1)
    shape.residuals(&block, model, padded[2])
    return padded[2][0]


cdef Points gather(const Trace* trace, double* scratch) noexcept nogil:
    cdef Points points
    cdef int kept = 0
    cdef int i
    for i in range(trace.count):
        scratch[kept], scratch[trace.count + kept] = trace.x[i], trace.y[i]
        kept += trace.inliers[i]
    start_points(&points, PLANE, UNWEIGHTED, kept)
    points.values[X], points.values[Y] = plain_column(scratch), plain_column(scratch + trace.count)
    return points


cdef int fit_inliers(const Shape* shape, Trace* trace, double* scratch) except -1 nogil:
    """Fit by least squares, and find every caliper's residual. The threshold is kept."""
    cdef Points points = gather(trace, scratch)
    cdef double threshold = trace.fit.threshold
    cdef Options options
    cdef int status = Status.TOO_FEW
    default_options(&options)
    if points.count > shape.parameters:
        status = shape.fit(&points, &options, &trace.fit)
    if not status:
        find_residuals(shape, trace)
    trace.fit.threshold = threshold
    return status


cdef bint flag_inliers(Trace* trace) noexcept nogil:
    """Return whether any flag changed."""
    cdef bint changed = False
    cdef bint inside
    cdef int i
    for i in range(trace.count):
        inside = trace.peaks[i] >= 0 and fabs(trace.residuals[i]) <= trace.fit.threshold
        changed |= inside != trace.inliers[i]
        trace.inliers[i] = inside
    return changed


cdef inline double usual_threshold(const Fit* fit) noexcept nogil:
    return max(LEAST_THRESHOLD, OUTLIER_DEVIATIONS * sqrt(fit.squares / fit.weight))


cdef int fit_every_edge(const Shape* shape, Trace* trace, double* scratch) except -1 nogil:
    """Fit by least squares with no outliers, and set the threshold from that fit."""
    cdef int i, status
    for i in range(trace.count):
        trace.inliers[i] = trace.peaks[i] >= 0
    status = fit_inliers(shape, trace, scratch)
    trace.fit.threshold = usual_threshold(&trace.fit)
    return status


cdef int fit_trace(
    const Shape* shape, double threshold, Trace* trace, double* scratch
) except -1 nogil:
    """Fit the edges and flag the inliers. A `threshold` of 0 asks for one to be chosen.

    `scratch` has room for three values for each caliper.
    """
    cdef int status = fit_every_edge(shape, trace, scratch)
    cdef Points points = gather(trace, scratch)
    cdef Options options
    trace.fit.threshold = threshold or LEAST_THRESHOLD
    if status == Status.TOO_FEW or not (status or flag_inliers(trace)):
        return status
    default_options(&options)
    options.robust, options.threshold = True, threshold
    status = fit_robust(shape, &points, &options, &trace.fit, <uint8_t*>(scratch + 2 * trace.count))
    if status:
        return status
    trace.fit.threshold = threshold or usual_threshold(&trace.fit)
    find_residuals(shape, trace)
    flag_inliers(trace)
    return fit_inliers(shape, trace, scratch)


cdef int shed_clutter(
    const Shape* shape, double search, Trace* trace, double* scratch
) except -1 nogil:
    """Narrow a fit whose threshold has taken in edges that lie anywhere along their calipers.

    A general robust fit cannot tell these from wide noise, because the search cuts off their tails.
    Here EM fits a mixture: a share of the edges is Gaussian about the shape, and the rest are
    uniform over the search. The odds that an edge at residual r is the shape's are then
    peak_odds exp(-r^2 / 2 variance), and the threshold is where they are even.
    """
    cdef double variance = trace.fit.squares / trace.fit.weight, share = 0.5
    cdef double peak_odds, weight, weights, squares, deviations
    cdef int i, found, status, _
    for _ in range(CLUTTER_ROUNDS):
        peak_odds = share / sqrt(2 * M_PI * variance) * (2 * search + 1) / (1 - share)
        weights, squares, found = 0, 0, 0
        for i in range(trace.count):
            if trace.peaks[i] >= 0:
                weight = 1 / (1 + exp(trace.residuals[i] ** 2 / (2 * variance)) / peak_odds)
                weights += weight
                squares += weight * trace.residuals[i] ** 2
                found += 1
        if not weights > shape.parameters + 1:
            break
        share, variance = weights / (found + 1), squares / (weights - shape.parameters)
        deviations = min(sqrt(max(2 * log(peak_odds), CORE_DEVIATIONS ** 2)), OUTLIER_DEVIATIONS)
        trace.fit.threshold = max(LEAST_THRESHOLD, deviations * sqrt(variance))
        if flag_inliers(trace):
            status = fit_inliers(shape, trace, scratch)
            if status:
                return status
    return Status.OK


cdef bint beats_chance(
    const Shape* shape, const Trace* trace, int visible, double search, double shared
) noexcept nogil:
    """Return whether more edges lie near the fit than would if they fell anywhere in the search.

    Each run of `shared` calipers sees the same pixels, and so counts as one.
    """
    cdef double band = max(2 * sqrt(trace.fit.variance), LEAST_THRESHOLD / 2)
    cdef double chance = band / (search + 0.5)
    cdef double share, evidence
    cdef int near = 0
    cdef int i
    for i in range(trace.count):
        near += trace.inliers[i] != 0 and fabs(trace.residuals[i]) <= band
    visible = max(visible, near)
    share = <double>near / visible
    if not share > chance:
        return False
    evidence = near * log(share / chance)
    if near < visible:
        evidence += (visible - near) * log((1 - share) / (1 - chance))
    return evidence / shared >= EVIDENCE_PER_PARAMETER * shape.parameters
