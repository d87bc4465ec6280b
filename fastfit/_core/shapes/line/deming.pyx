"""Lines whose points' error ellipses all have one shape, which need no search."""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, NAN, fabs, hypot, ldexp, sqrt

from fastfit._core.base.types cimport VERTICAL_RESIDUALS, Status
from fastfit._core.data.faults cimport sigmas_are_valid
from fastfit._core.data.points cimport Pass, Reading, kernels, sweep
from fastfit._core.shapes.line.fit cimport squared_correlation
from fastfit._core.shapes.line.model cimport R_SQUARED, SLOPE, SPREAD
from fastfit._core.solve.moments cimport (
    Purpose,
    add_line_block,
    exponent_of,
    in_range,
    measure,
    merge_lines,
    move_to,
    sum_xy,
    sum_yy,
)
from fastfit._kernels.point_table cimport (
    CORRELATION,
    PADDED,
    PLANE,
    SIGMA_X,
    SIGMA_Y,
    UNWEIGHTED,
    WEIGHTED,
    Block,
    Model,
    planar,
)

# Sigmas within this factor of one need no rescaling.
cdef double ORDINARY = 1e20


cdef int aim_at_common_ellipse(
    const Moments* moments, double sigma_x, double sigma_y, double correlation, Task* task
) noexcept nogil:
    """Where every error ellipse has one shape E, the best line solves det(S - chi2 E) = 0."""
    cdef double size = max(sigma_x, sigma_y)
    cdef double ex = (sigma_x / size) * (sigma_x / size)
    cdef double ey = (sigma_y / size) * (sigma_y / size)
    cdef double exy = correlation * (sigma_x / size) * (sigma_y / size)
    cdef double total = moments.xx + sum_yy(moments)
    cdef double xx = moments.xx / total
    cdef double xy = sum_xy(moments) / total
    cdef double yy = sum_yy(moments) / total
    cdef double determinant = xx * (moments.rss / total)
    cdef double middle = xx * ey + yy * ex - 2 * xy * exy
    cdef double discriminant = middle * middle - 4 * determinant * (ex * ey - exy * exy)
    cdef double chi2, length
    if discriminant <= 64 * DBL_EPSILON * middle * middle:
        return Status.ISOTROPIC
    chi2 = 2 * determinant / (middle + sqrt(discriminant))
    if ex * yy <= ey * xx:  # either row of S - chi2 E lies along the line; one cancels less
        task.along_x, task.along_y = xx - chi2 * ex, xy - chi2 * exy
    else:
        task.along_x, task.along_y = xy - chi2 * exy, yy - chi2 * ey
    length = hypot(task.along_x, task.along_y)
    task.along_x /= length
    task.along_y /= length
    return Status.OK


cdef void report(const Task* task, const Trial* best, Scale units, Fit* fit) noexcept nogil:
    """Turn the best trial into the user's units. `units.weight` is the sigmas' exponent."""
    cdef const YorkFrame* frame = &best.frame
    cdef bint upright = frame.normal_y > 0 or frame.normal_y == 0 and frame.normal_x < 0
    cdef double side = 1 if upright else -1
    cdef double a = frame.normal_x * frame.per_x
    cdef double b = frame.normal_y * frame.per_y
    cdef double length = fabs(b) if fit.flags & VERTICAL_RESIDUALS else hypot(a, b)
    cdef double middle = 0 if task.through else best.sums.t / best.sums.w
    cdef double dx = (frame.level * frame.normal_x + middle * frame.normal_y) / frame.per_x
    cdef double dy = (frame.level * frame.normal_y - middle * frame.normal_x) / frame.per_y
    cdef double stretch = (length / frame.per_x) * (length / frame.per_y)
    cdef Model* line = &fit.model
    line[0] = planar(frame.x + dx, frame.y + dy, side * a / length, side * b / length, 0)
    line.level = (
        line.normal_x * ((frame.x - line.x) + dx) + line.normal_y * ((frame.y - line.y) + dy)
    )
    fit.scale.x = fit.scale.y = -exponent_of(length)
    if fit.flags & VERTICAL_RESIDUALS:
        fit.scale.x, fit.scale.y = units.x, units.y
        stretch = frame.normal_y * frame.normal_y
    fit.scale.weight = -2 * (units.weight + fit.scale.y)
    fit.weight = best.sums.w * ldexp(length, fit.scale.y) * ldexp(length, fit.scale.y)
    fit.squares = best.chi2
    fit.variance = ldexp(1, 2 * units.weight)
    fit.details[SLOPE] = 0.0 - a / b if b != 0 else INFINITY
    fit.details[SPREAD] = (best.sums.tt - middle * best.sums.t) * stretch * stretch


cdef void add_moments_by_sigma_y(
    const Block* block, const void* _settings, void* moments
) noexcept nogil:
    cdef double weights[PADDED]
    cdef Block weighted = block[0]
    kernels.inverse_squares(block.values[SIGMA_Y], block.count, weights)
    if not kernels.all_within(block.values[SIGMA_Y], block.count, 1 / ORDINARY, ORDINARY):
        weights[0] = NAN
    weighted.extras = WEIGHTED
    weighted.values[PLANE] = weights
    add_line_block(&weighted, NULL, moments)


cdef Pass SIGMA_Y_PASS = Pass(
    add_moments_by_sigma_y, merge_lines, sizeof(Moments), 0.7, Reading.SELECTED
)


cdef inline double scatter(const Moments* moments, double x, double y) noexcept nogil:
    """Return the sum of squares along (x, y), in a form that does not cancel."""
    return moments.xx * (x + y * moments.slope) * (x + y * moments.slope) + moments.rss * y * y


cdef int fit_in_one_pass(
    const Points* points, const Options* options, ErrorEllipse errors, Fit* fit
) except -1 nogil:
    """Fit from moments alone, where all errors have one shape. Return false on anything unusual."""
    cdef Points fewer = points[0]
    cdef Moments moments
    cdef Trial best
    cdef Task task
    cdef double a, b, variance, pull
    if errors.x == 0 and errors.correlation == 0 and errors.y != errors.y:
        fewer.values[SIGMA_X] = fewer.values[CORRELATION] = points.values[SIGMA_Y]  # unread
        errors.y = 1
        sweep(&fewer, NULL, &SIGMA_Y_PASS, NULL, &moments)
    elif sigmas_are_valid(errors.x, errors.y, errors.correlation):
        fewer.extras = UNWEIGHTED
        if measure(&fewer, Purpose.REGRESSION, &moments) or moments.scale.x or moments.scale.y:
            return False
    else:
        return False
    fit.n = moments.count
    fit.details[R_SQUARED] = squared_correlation(&moments)
    task.through = options.has_through
    if task.through:
        move_to(&moments, options.through_x, options.through_y)
    if not (
        moments.count > 2 and moments.xx > 0 and moments.rss > 0
        and in_range(&moments, Purpose.REGRESSION)
        and 1 / ORDINARY < errors.y < ORDINARY and errors.x < ORDINARY
    ) or aim_at_common_ellipse(&moments, errors.x, errors.y, errors.correlation, &task):
        return False
    a, b = -task.along_y * errors.x, task.along_x * errors.y
    variance = (a + errors.correlation * b) ** 2 + (1 - errors.correlation**2) * b * b
    # A point's most likely place on the line is this far along it for each unit of residual.
    pull = (
        task.along_x * errors.x * (a + errors.correlation * b)
        + task.along_y * errors.y * (b + errors.correlation * a)
    ) / variance
    best.frame = YorkFrame(
        moments.origin_x + moments.mean_x, moments.origin_y + moments.mean_y, 1, 1, 1,
        -task.along_y, task.along_x, 0,
    )
    best.frame.level = (
        best.frame.normal_x * ((moments.origin_x - best.frame.x) + moments.mean_x)
        + best.frame.normal_y * ((moments.origin_y - best.frame.y) + moments.mean_y)
    )
    best.chi2 = scatter(&moments, -task.along_y, task.along_x) / variance
    best.sums.w, best.sums.t = moments.weight / variance, 0
    best.sums.tt = scatter(
        &moments, task.along_x + pull * task.along_y, task.along_y - pull * task.along_x
    ) / variance
    report(&task, &best, Scale(0, 0, 0), fit)
    return True
