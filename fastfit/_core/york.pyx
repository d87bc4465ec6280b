"""The line of least chi-squared when every point has its own errors in x and y (York, Deming).

With each axis in units of its spread, only the line's angle is unknown. Weighting each point by
its total variance gives a plain orthogonal fit whose sum of squares is a lower bound on
chi-squared at every angle. Only angles where that bound beats the best so far can hold the global
minimum: they are scanned, and every dip among them is refined.
"""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, M_PI, NAN, asin, atan2, cos, fabs, hypot, ldexp, sin, sqrt

from fastfit._core.lines cimport check_count, squared_correlation
from fastfit._core.moments cimport (
    Axes,
    Moments,
    Purpose,
    add_line_block,
    exponent_of,
    in_range,
    measure,
    merge_lines,
    move_to,
    principal_axes,
    sum_xy,
    sum_yy,
)
from fastfit._core.points cimport Pass, Reading, find_extent, kernels, sweep
from fastfit._core.types cimport (
    CONSTRAINED,
    GIVEN_SIGMAS,
    R_SQUARED,
    SLOPE,
    SPREAD,
    Method,
    Scale,
    Status,
)
from fastfit._kernels.point_table cimport (
    CORRELATION,
    PADDED,
    SIGMA_X,
    SIGMA_Y,
    UNWEIGHTED,
    WEIGHT,
    WEIGHTED,
    WITH_ERRORS,
    Block,
    Model,
    X,
    Y,
    YorkFrame,
    YorkSums,
)

cdef enum:
    # Angles scanned over half a turn. Few points make a rougher landscape, and a cheaper one.
    FEWEST_STEPS = 32
    MOST_STEPS = 256
    EXTRA_STEPS = 8
    # Very unequal sigmas put narrow dips beside an axis; these many decades of them are scanned.
    AXIS_DECADES = 6
    MOST_ANGLES = MOST_STEPS + EXTRA_STEPS + 1 + 8 * AXIS_DECADES

cdef int POINTS_PER_SCAN = 8192
cdef int MOST_REFINEMENTS = 200
cdef double ANGLE_TOLERANCE = 4 * DBL_EPSILON
# Sigmas within this factor of one need no units of their own.
cdef double ORDINARY = 1e20


cdef struct Ellipse:  # of a point's errors
    double x, y, correlation


cdef struct Task:
    const Points* points
    YorkFrame frame
    bint through
    double along_x, along_y  # the direction at angle zero


cdef struct Trial:
    double angle
    double chi2, derivative
    YorkFrame frame
    YorkSums sums


cdef void count_bad_sigmas(const Block* block, const void* _settings, void* faults) noexcept nogil:
    cdef const double* x = block.values[SIGMA_X]
    cdef const double* y = block.values[SIGMA_Y]
    cdef const double* correlation = block.values[CORRELATION]
    cdef double below_one = 1 - DBL_EPSILON / 2
    cdef int i
    if kernels.all_within(correlation, block.count, -below_one, below_one) and (
        kernels.all_within(x, block.count, 0, 1e300)
        and kernels.all_within(y, block.count, 1e-300, 1e300)
    ):
        return
    for i in range(block.count):
        (<double*>faults)[0] += not sigmas_are_valid(x[i], y[i], correlation[i])


cdef void add_bounding_moments(
    const Block* block, const void* settings, void* moments
) noexcept nogil:
    cdef double values[WEIGHTED][PADDED]
    cdef Block scaled = block[0]
    cdef int column
    kernels.total_weights(block, <const YorkFrame*>settings, values[X], values[Y], values[WEIGHT])
    scaled.columns = WEIGHTED
    for column in range(WEIGHTED):
        scaled.values[column] = values[column]
    add_line_block(&scaled, NULL, moments)


cdef void add_york_sums(const Block* block, const void* frame, void* sums) noexcept nogil:
    kernels.york_sums(block, <const YorkFrame*>frame, <YorkSums*>sums)


cdef Pass CHECK_PASS = Pass(count_bad_sigmas, NULL, sizeof(double), 0.5, Reading.SELECTED)
cdef Pass BOUND_PASS = Pass(add_bounding_moments, merge_lines, sizeof(Moments), 1, Reading.SELECTED)
cdef Pass YORK_PASS = Pass(add_york_sums, NULL, sizeof(YorkSums), 1, Reading.SELECTED)


cdef int check_sigmas(const Points* points, Extent* extent) except -1 nogil:
    """Check the error columns, if there are any; also find the extent, unless it is NULL."""
    cdef double faults = 0
    if points.columns == WITH_ERRORS:
        sweep(points, NULL, &CHECK_PASS, NULL, &faults)
    return Status.BAD_VALUE if faults or extent != NULL and find_extent(points, extent) else 0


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
    if excess < 0.9:  # a little wider than needed, for the bound is exact where sigmas are round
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


cdef inline int spread_exponent(
    double squares, double weight, int scale, double sigma
) noexcept nogil:
    cdef int exponent = exponent_of(sqrt(squares / weight)) + scale
    return max(-1000, min(exponent if squares > 0 else exponent_of(sigma), 1000))


cdef void report(const Task* task, const Trial* best, Scale units, Fit* fit) noexcept nogil:
    """Turn the best trial into the user's units. `units.weight` is the sigmas' exponent."""
    cdef const YorkFrame* frame = &best.frame
    cdef bint upright = frame.normal_y > 0 or frame.normal_y == 0 and frame.normal_x < 0
    cdef double side = 1 if upright else -1
    cdef double a = frame.normal_x * frame.per_x
    cdef double b = frame.normal_y * frame.per_y
    cdef double length = fabs(b) if fit.method == Method.OLS else hypot(a, b)
    cdef double middle = 0 if task.through else best.sums.t / best.sums.w
    cdef double dx = (frame.level * frame.normal_x + middle * frame.normal_y) / frame.per_x
    cdef double dy = (frame.level * frame.normal_y - middle * frame.normal_x) / frame.per_y
    cdef double stretch = (length / frame.per_x) * (length / frame.per_y)
    cdef Model* line = &fit.model
    line[0] = Model(frame.x + dx, frame.y + dy, side * a / length, side * b / length, 0)
    line.level = (
        line.normal_x * ((frame.x - line.x) + dx) + line.normal_y * ((frame.y - line.y) + dy)
    )
    fit.scale.x = fit.scale.y = -exponent_of(length)
    if fit.method == Method.OLS:
        fit.scale.x, fit.scale.y = units.x, units.y
        stretch = frame.normal_y * frame.normal_y
    fit.scale.weight = -2 * (units.weight + fit.scale.y)
    fit.weight = best.sums.w * ldexp(length, fit.scale.y) * ldexp(length, fit.scale.y)
    fit.squares = best.chi2
    fit.variance = ldexp(1, 2 * units.weight)
    fit.details[SLOPE] = 0.0 - a / b if b != 0 else INFINITY
    fit.details[SPREAD] = (best.sums.tt - middle * best.sums.t) * stretch * stretch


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


cdef void add_moments_by_sigma_y(
    const Block* block, const void* _settings, void* moments
) noexcept nogil:
    cdef double weights[PADDED]
    cdef Block weighted = block[0]
    kernels.inverse_squares(block.values[SIGMA_Y], block.count, weights)
    if not kernels.all_within(block.values[SIGMA_Y], block.count, 1 / ORDINARY, ORDINARY):
        weights[0] = NAN
    weighted.columns = WEIGHTED
    weighted.values[WEIGHT] = weights
    add_line_block(&weighted, NULL, moments)


cdef Pass SIGMA_Y_PASS = Pass(
    add_moments_by_sigma_y, merge_lines, sizeof(Moments), 0.7, Reading.SELECTED
)


cdef inline double scatter(const Moments* moments, double x, double y) noexcept nogil:
    """Return the sum of squares along (x, y), in a form that does not cancel."""
    return moments.xx * (x + y * moments.slope) * (x + y * moments.slope) + moments.rss * y * y


cdef int fit_in_one_pass(
    const Points* points, const Options* options, Ellipse errors, Fit* fit
) except -1 nogil:
    """Fit from moments alone, where all errors have one shape. Return false on anything unusual."""
    cdef Points fewer = points[0]
    cdef Moments moments
    cdef Trial best
    cdef Task task
    cdef double a, b, variance, pull
    if errors.x == 0 and errors.correlation == 0 and errors.y != errors.y:
        fewer.columns, fewer.values[SIGMA_X] = SIGMA_Y + 1, points.values[SIGMA_Y]
        errors.y = 1
        sweep(&fewer, NULL, &SIGMA_Y_PASS, NULL, &moments)
    elif sigmas_are_valid(errors.x, errors.y, errors.correlation):
        fewer.columns = UNWEIGHTED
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
    # Moving a point onto the line the likeliest way takes it this far along for each unit across.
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
    fit.method = options.method
    fit.flags = GIVEN_SIGMAS | (CONSTRAINED if task.through else 0)
    if fit_in_one_pass(points, options, Ellipse(sigma_x, sigma_y, correlation), fit):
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
    if not (best.chi2 < INFINITY and fabs(fit.model.normal_x) < INFINITY):
        return Status.OUT_OF_RANGE
    return Status.OK
