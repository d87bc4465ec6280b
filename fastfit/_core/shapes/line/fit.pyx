"""Least-squares lines from moments: y on x, and orthogonal."""

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, NAN, fabs, ldexp, sqrt

from fastfit._core.base.types cimport Scale, Status
from fastfit._core.shapes.line.model cimport R_SQUARED, SLOPE, SPREAD, Method
from fastfit._core.solve.moments cimport (
    Axes,
    Purpose,
    check_count,
    measure,
    measure_run,
    move_to,
    principal_axes,
    principal_axes_run,
    rescale,
    sum_xy,
    sum_yy,
)
from fastfit._core.solve.rounding cimport is_rounding_gap
from fastfit._kernels.point_table cimport CLEARLY_ELONGATED, RUN

# A `through` point beyond this, in the moments' units, could overflow the sums without rescaling.
cdef double FARTHEST_THROUGH = 1e25
# A sum of squares under this would underflow when it is squared.
cdef double SMALLEST_SPREAD = 1e-150


cdef double squared_correlation(const Moments* moments) noexcept nogil:
    cdef double explained = moments.slope * sum_xy(moments)
    return explained / (explained + moments.rss) if moments.xx > 0 else NAN


cdef inline bint is_isotropic(const Moments* moments, const Axes* axes) noexcept nogil:
    cdef double reach
    if axes.gap > CLEARLY_ELONGATED * axes.major:
        return False
    reach = (fabs(moments.origin_x) + fabs(moments.origin_y)) * sqrt(moments.weight / axes.major)
    return is_rounding_gap(axes.gap, axes.major, reach)


cdef inline int solve_orthogonal(const Moments* moments, const Axes* axes, Fit* fit) noexcept nogil:
    if not axes.major > SMALLEST_SPREAD:
        return Status.OUT_OF_RANGE
    if is_isotropic(moments, axes):
        return Status.ISOTROPIC
    fit.model.normal_x = 0.0 - axes.along_y
    fit.model.normal_y = axes.along_x
    fit.squares = axes.minor
    # Noise adds to the spread along the line too, and that part says nothing of the angle.
    fit.details[SPREAD] = axes.gap * (axes.gap / axes.major)
    if axes.run == 0:
        fit.details[SLOPE] = INFINITY
    elif moments.rss == 0:  # exact points keep their exact slope
        fit.details[SLOPE] = moments.slope
    else:
        fit.details[SLOPE] = axes.rise / axes.run
    return Status.OK


cdef inline int solve_regression(const Moments* moments, Fit* fit) noexcept nogil:
    cdef double slope = moments.slope
    if moments.xx == 0:
        return Status.CONSTANT_X
    if moments.scale.x != moments.scale.y:
        slope = ldexp(slope, moments.scale.y - moments.scale.x)
        if not fabs(slope) <= DBL_MAX:
            return Status.OUT_OF_RANGE
    fit.model.normal_x = -slope
    fit.model.normal_y = 1
    fit.squares = moments.rss
    fit.details[SPREAD] = moments.xx
    fit.details[SLOPE] = slope
    return Status.OK


cdef inline int widened(int exponent, double coordinate) noexcept nogil:
    while fabs(ldexp(coordinate, -exponent)) > FARTHEST_THROUGH:
        exponent += 32
    return exponent


cdef void move_through(Moments* moments, const Options* options) noexcept nogil:
    cdef Scale scale = moments.scale
    scale.x = widened(scale.x, options.through_x)
    scale.y = widened(scale.y, options.through_y)
    if options.method != Method.OLS:
        scale.x = scale.y = max(scale.x, scale.y)
    if scale.x != moments.scale.x or scale.y != moments.scale.y:
        rescale(moments, scale)
    move_to(moments, ldexp(options.through_x, -scale.x), ldexp(options.through_y, -scale.y))


cdef inline void place(const Moments* moments, Fit* fit) noexcept nogil:
    """Put the line through the centroid, and keep the centroid's rounding error in `level`."""
    cdef double x = moments.origin_x + moments.mean_x
    cdef double y = moments.origin_y + moments.mean_y
    cdef double rest_x = (moments.origin_x - x) + moments.mean_x
    cdef double rest_y = (moments.origin_y - y) + moments.mean_y
    if moments.scale.x or moments.scale.y:
        x, rest_x = ldexp(x, moments.scale.x), ldexp(rest_x, moments.scale.x)
        y, rest_y = ldexp(y, moments.scale.y), ldexp(rest_y, moments.scale.y)
    fit.model.x = x
    fit.model.y = y
    fit.model.level = fit.model.normal_x * rest_x + fit.model.normal_y * rest_y


cdef inline int solve_with(
    Moments* moments, const Axes* known, const Options* options, Fit* fit
) noexcept nogil:
    cdef Axes axes
    cdef int unknowns = 1 if options.has_through else 2
    cdef int status = check_count(moments, unknowns, fit)
    fit.flags = line_flags(options)
    if status:
        return status
    fit.details[R_SQUARED] = squared_correlation(moments)
    if options.has_through:
        move_through(moments, options)
    if moments.xx == 0 and sum_yy(moments) == 0:
        return Status.IDENTICAL
    if options.method == Method.OLS:
        status = solve_regression(moments, fit)
    elif known != NULL:
        status = solve_orthogonal(moments, known, fit)
    else:
        principal_axes(moments, &axes)
        status = solve_orthogonal(moments, &axes, fit)
    if status:
        return status
    place(moments, fit)
    fit.scale = moments.scale
    fit.weight = moments.weight
    fit.variance = fit.squares / (fit.n - unknowns) if fit.n > unknowns else NAN
    return Status.OK


cdef int solve_line(Moments* moments, const Options* options, Fit* fit) noexcept nogil:
    """Fill in the fit. With a given point, the moments are moved to it."""
    return solve_with(moments, NULL, options, fit)


cdef inline Purpose purpose_of(const Options* options) noexcept nogil:
    return Purpose.REGRESSION if options.method == Method.OLS else Purpose.ORTHOGONAL_LINE


cdef int fit_line(const Points* points, const Options* options, Fit* fit) except -1 nogil:
    cdef Moments moments
    if measure(points, purpose_of(options), &moments):
        return Status.BAD_VALUE
    return solve_line(&moments, options, fit)


cdef int fit_line_run(
    const Points* _source, const Block* blocks, int count, const Options* options, Fit* fits
) except -1 nogil:
    cdef bint has_axes = options.method != Method.OLS and not options.has_through
    cdef Moments moments[RUN]
    cdef Axes axes[RUN]
    cdef int i
    if measure_run(blocks, count, purpose_of(options), moments):
        return Status.BAD_VALUE
    if has_axes:
        principal_axes_run(moments, count, axes)
    for i in range(count):
        fits[i].status = solve_with(&moments[i], &axes[i] if has_axes else NULL, options, &fits[i])
    return Status.OK
