"""The line of least chi-squared when every point has its own errors in x and y (York).

With each axis in units of its spread, only the line's angle is unknown. Weighting each point by
its total variance gives a plain orthogonal fit whose sum of squares is a lower bound on
chi-squared at every angle. Only angles where that bound beats the best so far can hold the global
minimum: they are scanned, and every local minimum among them is refined.
"""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, M_PI, NAN, asin, atan2, cos, fabs, isfinite, ldexp, sin, sqrt

from fastfit._core.base.types cimport GIVEN_SIGMAS, Scale, Status
from fastfit._core.data.faults cimport check_sigmas, sigmas_are_valid
from fastfit._core.data.points cimport Extent, Pass, Reading, kernels, sweep
from fastfit._core.shapes.line.deming cimport (
    ErrorEllipse,
    Task,
    Trial,
    aim_at_common_ellipse,
    fit_in_one_pass,
    report,
)
from fastfit._core.shapes.line.fit cimport line_flags, squared_correlation
from fastfit._core.shapes.line.model cimport R_SQUARED, Method
from fastfit._core.solve.moments cimport (
    Axes,
    Moments,
    Purpose,
    add_line_block,
    bounded_exponent,
    check_count,
    exponent_of,
    measure,
    merge_lines,
    move_to,
    principal_axes,
    sum_yy,
)
from fastfit._kernels.point_table cimport (
    CORRELATION,
    PADDED,
    PLANE,
    SIGMA_X,
    SIGMA_Y,
    WEIGHTED,
    Block,
    X,
    Y,
    YorkFrame,
    YorkSums,
)

cdef enum:
    # Angles scanned over half a turn. Fewer points get more: their chi-squared has more local
    # minima, and is cheaper to evaluate.
    FEWEST_STEPS = 32
    MOST_STEPS = 256
    EXTRA_STEPS = 8  # however narrow the range that is scanned
    # Very unequal sigmas put narrow minima beside an axis. Angles from it of so many powers of
    # ten are scanned too.
    AXIS_DECADES = 6
    MOST_ANGLES = MOST_STEPS + EXTRA_STEPS + 1 + 8 * AXIS_DECADES

# A scan's budget, in angles times points.
cdef int POINTS_PER_SCAN = 8192
cdef int MOST_REFINEMENTS = 200
cdef double ANGLE_TOLERANCE = 4 * DBL_EPSILON


cdef void add_bounding_moments(
    const Block* block, const void* settings, void* moments
) noexcept nogil:
    cdef double values[PLANE + 1][PADDED]
    cdef Block scaled = block[0]
    cdef int column
    kernels.total_weights(block, <const YorkFrame*>settings, values[X], values[Y], values[PLANE])
    scaled.extras = WEIGHTED
    for column in range(PLANE + 1):
        scaled.values[column] = values[column]
    add_line_block(&scaled, NULL, moments)


cdef void add_york_sums(const Block* block, const void* frame, void* sums) noexcept nogil:
    kernels.york_sums(block, <const YorkFrame*>frame, <YorkSums*>sums)


cdef Pass BOUND_PASS = Pass(add_bounding_moments, merge_lines, sizeof(Moments), 1, Reading.SELECTED)
cdef Pass YORK_PASS = Pass(add_york_sums, NULL, sizeof(YorkSums), 1, Reading.SELECTED)


cdef int evaluate(const Task* task, double angle, double level, Trial* trial) except -1 nogil:
    """Find chi-squared and its derivative. A `level` near the best keeps the sums exact."""
    cdef const YorkSums* sums = &trial.sums
    cdef double shift = 0
    trial.angle = angle
    trial.frame = task.frame
    trial.frame.normal_x = -(task.along_y * cos(angle) + task.along_x * sin(angle))
    trial.frame.normal_y = task.along_x * cos(angle) - task.along_y * sin(angle)
    trial.frame.level = level
    sweep(task.points, NULL, &YORK_PASS, &trial.frame, &trial.sums)
    if not task.through:
        shift = sums.r / sums.w
    trial.frame.level += shift
    trial.chi2 = max(sums.rr - shift * sums.r, 0.0)
    trial.derivative = -2 * (sums.rt - shift * (sums.t + sums.gr - shift * sums.g))
    return 0


cdef inline bint holds_minimum(const Trial* left, const Trial* right) noexcept nogil:
    if left.derivative < 0:
        return right.derivative >= 0 or right.chi2 > left.chi2
    return right.derivative > 0 and left.chi2 > right.chi2


cdef int refine(const Task* task, Trial left, Trial right, Trial* best) except -1 nogil:
    """Close in on a minimum: by halving until the derivative changes sign, then by secants."""
    cdef Trial latest = left if left.chi2 < right.chi2 else right
    cdef Trial earlier = right if left.chi2 < right.chi2 else left
    cdef double angle, step
    cdef double last_step = INFINITY
    cdef int _
    for _ in range(MOST_REFINEMENTS):
        step = latest.derivative * (earlier.angle - latest.angle)
        step /= latest.derivative - earlier.derivative
        angle = latest.angle + step
        if left.derivative < 0 <= right.derivative and fabs(step) <= ANGLE_TOLERANCE:
            break
        if not (left.angle < angle < right.angle and fabs(step) < last_step):
            angle = 0.5 * (left.angle + right.angle)
        last_step = 0.75 * fabs(angle - latest.angle)
        earlier = latest
        evaluate(task, angle, earlier.frame.level, &latest)
        if left.derivative < 0 <= right.derivative:
            if latest.derivative < 0:
                left = latest
            else:
                right = latest
        elif holds_minimum(&left, &latest):
            right = latest
        else:
            left = latest
        if right.angle - left.angle <= ANGLE_TOLERANCE:
            break
    if latest.chi2 < best.chi2:
        best[0] = latest
    return 0


cdef int list_angles(const Task* task, double reach, double* angles) noexcept nogil:
    """List the angles to scan within +- reach, in order."""
    cdef int per_half_turn = <int>max(
        <Py_ssize_t>FEWEST_STEPS, min(POINTS_PER_SCAN // task.points.count, <Py_ssize_t>MOST_STEPS)
    )
    cdef int count = EXTRA_STEPS + 1 + <int>(per_half_turn * reach / (M_PI / 2))
    cdef double heading = atan2(task.along_y, task.along_x)
    cdef double offset, angle
    cdef int i, axis, side, _
    for i in range(count):
        angles[i] = reach * (2.0 * i / (count - 1) - 1)
    for axis in range(-2, 3):
        for side in range(-1, 2, 2):
            offset = 0.02
            for _ in range(AXIS_DECADES):
                angle = axis * (M_PI / 2) - heading + side * offset
                offset /= 10
                if fabs(angle) < reach and count < MOST_ANGLES:
                    i = count
                    count += 1
                    while angles[i - 1] > angle:
                        angles[i] = angles[i - 1]
                        i -= 1
                    angles[i] = angle
    return count


cdef int scan(const Task* task, const Axes* bound, Trial* best) except -1 nogil:
    cdef double excess = (best.chi2 - bound.minor) / bound.gap
    cdef double reach = M_PI / 2
    cdef double angles[MOST_ANGLES]
    cdef Trial start = best[0]
    cdef Trial left, right
    cdef int count, i
    if excess < 0.9:  # with a margin, since the bound is tight where sigma_x = sigma_y
        reach = 1.05 * asin(sqrt(max(excess, 0.0))) + 1e-9
    count = list_angles(task, reach, angles)
    best.chi2 = INFINITY
    evaluate(task, angles[0], 0, &right)
    for i in range(1, count):
        left = right
        evaluate(task, angles[i], left.frame.level, &right)
        if holds_minimum(&left, &right):
            refine(task, left, right, best)
    if not best.chi2 <= start.chi2 * (1 + 1e-9):
        best[0] = start
    return 0


cdef inline double only_value(const Points* points, int column) noexcept nogil:
    """Return the value of a column that was given as a scalar, or else NaN."""
    cdef double value = NAN
    if points.values[column].stride == 0 and points.count:
        kernels.convert(&points.values[column], 0, 1, &value)
    return value


cdef inline int spread_exponent(
    double squares, double weight, int scale, double sigma
) noexcept nogil:
    cdef int exponent = exponent_of(sqrt(squares / weight)) + scale
    return bounded_exponent(exponent if squares > 0 else exponent_of(sigma))


cdef int choose_units(
    const Points* points, const Options* options, Task* task, Scale* units, Fit* fit
) except -1 nogil:
    """Check the points, and give the task a frame in which they and their sigmas are near one."""
    cdef Moments plain
    cdef Extent extent
    cdef int status
    if check_sigmas(points, &extent) or measure(points, Purpose.REGRESSION, &plain):
        return Status.BAD_VALUE
    status = check_count(&plain, 1 if task.through else 2, fit)
    if status:
        return status
    fit.details[R_SQUARED] = squared_correlation(&plain)
    task.frame.x = ldexp(plain.origin_x, plain.scale.x)
    task.frame.y = ldexp(plain.origin_y, plain.scale.y)
    if task.through:
        task.frame.x, task.frame.y = options.through_x, options.through_y
        move_to(&plain, ldexp(task.frame.x, -plain.scale.x), ldexp(task.frame.y, -plain.scale.y))
    if plain.xx == 0 and sum_yy(&plain) == 0:
        return Status.IDENTICAL
    if plain.xx == 0 and extent.high[SIGMA_X] == 0:
        return Status.CONSTANT_X
    if sum_yy(&plain) == 0 and extent.high[SIGMA_Y] == 0:
        return Status.CONSTANT_Y
    units.x = spread_exponent(plain.xx, plain.weight, plain.scale.x, extent.high[SIGMA_X])
    units.y = spread_exponent(sum_yy(&plain), plain.weight, plain.scale.y, extent.high[SIGMA_Y])
    task.frame.per_x = ldexp(1, -units.x)
    task.frame.per_y = ldexp(1, -units.y)
    units.weight = exponent_of(
        max(extent.high[SIGMA_X] * task.frame.per_x, extent.high[SIGMA_Y] * task.frame.per_y)
    )
    task.frame.per_sigma = ldexp(1, -units.weight)
    return Status.OK


cdef int fit_york(const Points* points, const Options* options, Fit* fit) except -1 nogil:
    cdef double sigma_x = only_value(points, SIGMA_X)
    cdef double sigma_y = only_value(points, SIGMA_Y)
    cdef double correlation = only_value(points, CORRELATION)
    cdef bint one_shape = True
    cdef Moments bound
    cdef Axes axes
    cdef Scale units
    cdef Trial best
    cdef Task task
    cdef int status
    task.points = points
    task.through = options.has_through
    fit.flags = GIVEN_SIGMAS | line_flags(options)
    if fit_in_one_pass(points, options, ErrorEllipse(sigma_x, sigma_y, correlation), fit):
        return Status.OK
    status = choose_units(points, options, &task, &units, fit)
    if status:
        return status
    sweep(points, NULL, &BOUND_PASS, &task.frame, &bound)
    if options.method == Method.OLS:  # as with weights
        fit.details[R_SQUARED] = squared_correlation(&bound)
    if task.through:
        move_to(&bound, 0, 0)
    else:
        task.frame.x += (bound.origin_x + bound.mean_x) / task.frame.per_x
        task.frame.y += (bound.origin_y + bound.mean_y) / task.frame.per_y
    if options.method == Method.OLS:
        status = aim_at_common_ellipse(&bound, 0, 1, 0, &task)
    elif sigma_y == 0:
        status = aim_at_common_ellipse(&bound, 1, 0, 0, &task)
    elif sigmas_are_valid(sigma_x, sigma_y, correlation):
        status = aim_at_common_ellipse(
            &bound, sigma_x * task.frame.per_x, sigma_y * task.frame.per_y, correlation, &task
        )
    else:
        one_shape = False
        principal_axes(&bound, &axes)
        task.along_x, task.along_y = axes.along_x, axes.along_y
    if status:
        return status
    evaluate(&task, 0, 0, &best)
    if not one_shape and bound.rss > 0 and bound.xx > 0:
        scan(&task, &axes, &best)
    if best.sums.r * best.sums.r > 1e-16 * best.sums.w * best.sums.rr and not task.through:
        evaluate(&task, best.angle, best.frame.level, &best)  # the errors need the final level
    report(&task, &best, units, fit)
    if not (isfinite(best.chi2) and isfinite(fit.model.normal_x) and isfinite(fit.model.level)):
        return Status.OUT_OF_RANGE
    return Status.OK
