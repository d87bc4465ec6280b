"""Fit a shape to the calipers' edges, and tell it from what texture or noise would give."""

from libc.math cimport fabs, log, sqrt

from fastfit._core.base.types cimport Options, Points, Status, default_options
from fastfit._core.data.points cimport pair_block, plain_column, start_points
from fastfit._core.robust.fit cimport fit_robust
from fastfit._kernels.point_table cimport BLOCK, PLANE, UNWEIGHTED, Block, X, Y

# An edge point this near, in pixels, is no flaw however well the others agree.
cdef double LEAST_THRESHOLD = 0.25
# An outlier is read as a flaw in the part, so it must be this many rms residuals off.
cdef double OUTLIER_DEVIATIONS = 4
# The log-likelihood ratio over edges at random places that is asked, for each parameter.
cdef double EVIDENCE_PER_PARAMETER = 2


cdef void find_residuals(
    const Shape* shape, const Model* model, const double* x, const double* y, int count, double* out
) noexcept nogil:
    """Each array needs room for a whole vector past its end."""
    cdef Block block
    cdef int first = 0
    while first < count:
        block = pair_block(x + first, y + first, min(<int>BLOCK, count - first))
        shape.residuals(&block, model, out + first)
        first += BLOCK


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
        find_residuals(shape, &trace.fit.model, trace.x, trace.y, trace.count, trace.residuals)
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


cdef int fit_trace(
    const Shape* shape, double threshold, Trace* trace, double* scratch
) except -1 nogil:
    """Fit the edges and flag the inliers. `threshold` may be 0; `scratch` has 3 a caliper."""
    cdef Options options
    cdef Points points
    cdef int i, status
    for i in range(trace.count):
        trace.inliers[i] = trace.peaks[i] >= 0
    points = gather(trace, scratch)
    trace.fit.threshold = threshold or LEAST_THRESHOLD
    status = fit_inliers(shape, trace, scratch)
    if status == Status.TOO_FEW or not (status or flag_inliers(trace)):
        return status
    default_options(&options)
    options.robust, options.threshold = True, threshold
    status = fit_robust(shape, &points, &options, &trace.fit, <uint8_t*>(scratch + 2 * trace.count))
    if status:
        return status
    trace.fit.threshold = threshold or max(
        LEAST_THRESHOLD, OUTLIER_DEVIATIONS * sqrt(trace.fit.squares / trace.fit.weight)
    )
    find_residuals(shape, &trace.fit.model, trace.x, trace.y, trace.count, trace.residuals)
    flag_inliers(trace)
    return fit_inliers(shape, trace, scratch)


cdef bint beats_chance(
    const Shape* shape, const Trace* trace, int visible, double search, double shared
) noexcept nogil:
    """Compare the share of calipers whose edge is near the fit with chance in the search.

    `shared` calipers count as one.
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
