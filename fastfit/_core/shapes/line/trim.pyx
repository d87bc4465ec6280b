"""Fit a line, drop the points beyond a multiple of the mean absolute residual, and fit again."""

from libc.math cimport fabs, ldexp, sqrt
from libc.string cimport memset

from fastfit._core.base.types cimport Status
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.data.points cimport Extent, find_extent, kernels, largest, precision
from fastfit._core.shapes.line.fit cimport fit_line
from fastfit._core.shapes.line.model cimport SPREAD
from fastfit._core.solve.residuals cimport Band, mark_inliers, sum_distances
from fastfit._kernels.point_table cimport LEAST_POSITIVE, X, Y


cdef inline double rounding_at(
    const Points* points, const Fit* fit, double x, double y
) noexcept nogil:
    return 2 * (
        precision(&points.values[X]) * fabs(fit.model.normal_x * x)
        + precision(&points.values[Y]) * fabs(fit.model.normal_y * y)
    )


cdef int clear_rounding(const Points* points, const Fit* fit, Band* band) except -1 nogil:
    """Raise the threshold above rounding noise, so that exact data loses no point."""
    # No point is farther along the line than this, which saves a pass unless the fit is exact.
    cdef double length = 2 * sqrt(fit.details[SPREAD] + 2 * fit.squares)
    cdef double x = fabs(fit.model.x) + ldexp(length, fit.scale.x)
    cdef double y = fabs(fit.model.y) + ldexp(length, fit.scale.x) * (1 + fabs(fit.model.normal_x))
    cdef Extent extent
    if not band.threshold > rounding_at(points, fit, x, y):
        find_extent(points, &extent)
        x, y = largest(&extent, X), largest(&extent, Y)
        band.threshold = max(band.threshold, rounding_at(points, fit, x, y), LEAST_POSITIVE)
    return 0


cdef int trim(
    const Points* points, const Options* options, double factor, Py_ssize_t rounds, Fit* fit,
    uint8_t* inliers,
) except -1 nogil:
    cdef Points kept = points[0]
    cdef int status = fit_line(points, options, fit)
    cdef Band band
    cdef double total
    band.residuals = kernels.line_residuals
    memset(inliers, 1, points.count)
    while status == Status.OK and rounds > 0:
        rounds -= 1
        band.model = fit.model
        sum_distances(&kept, &band, &total)
        band.threshold = factor * (total / fit.n)
        clear_rounding(&kept, fit, &band)
        fit.threshold = band.threshold
        if not mark_inliers(points, &band, True, inliers):
            break
        kept.keep = inliers
        status = fit_line(&kept, options, fit)
        if rounds:
            check_interrupt()
    return status
