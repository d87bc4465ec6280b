"""Fit one ellipse: an algebraic conic, Newton's steps on its terms, and the uncertainty.

The unknowns are the conic's terms in the points' own frame. Unlike a centre and axes, they stay
well conditioned on short arcs and at a circle.
"""

from libc.float cimport DBL_MAX
from libc.math cimport NAN, fabs, ldexp, sqrt

from fastfit._core.base.symmetric cimport dot, entry, invert, multiply
from fastfit._core.base.types cimport Scale, Status
from fastfit._core.data.points cimport Buffer, Pass, Reading, convert_if_short, sweep
from fastfit._core.shapes.ellipse.conics cimport (
    Scatter,
    direct_conic,
    find_scatter,
    place_ellipse,
    shape_ellipse,
    taubin_conic,
)
from fastfit._core.solve.moments cimport Moments, Purpose, check_count, measure, principal_axes
from fastfit._core.solve.newton cimport LAST_STEP, PUSH, Descent, descend
from fastfit._core.solve.rounding cimport Precision, is_collinear, precision_of
from fastfit._kernels.dispatch cimport kernel_table
from fastfit._kernels.ellipse_table cimport (
    PRODUCTS,
    TERMS,
    Conic,
    ConicEllipse,
    ConicMoments,
    ConicSums,
    Frame,
)
from fastfit._kernels.point_table cimport Axes, Block, Model

kernels = (<const EllipseKernels*>kernel_table("points", "ellipse_table"))[0]

# Semi-major axes, in standard deviations of the points along their longer axis. Beyond LONGEST an
# ellipse is turning into a parabola. Beyond GIANT it is refused unless the axis is at least
# GIANT_ERRORS of its own standard errors.
cdef double LONGEST = 1000
cdef double GIANT = 8
cdef double GIANT_ERRORS = 4
# An ellipse with a ratio of axes over NEEDLE may be just a noisy line, whose fit has a semi-minor
# axis of two sigmas of the noise, or more with few points. So that axis must exceed
# NEEDLE_DEVIATIONS + FEW_POINTS / (degrees of freedom) sigmas.
cdef double NEEDLE = 10
cdef double NEEDLE_DEVIATIONS = 3
cdef double FEW_POINTS = 25
# Of a step that leads to no ellipse; after so many it is below rounding.
cdef int MOST_HALVINGS = 60


cdef struct Cloud:
    const Points* points
    Scale scale
    Frame frame


cdef struct Solution:
    Conic conic
    ConicSums sums


cdef void add_moments(const Block* block, const void* frame, void* sums) noexcept nogil:
    kernels.moments(block, <const Frame*>frame, <ConicMoments*>sums)


cdef void add_information(const Block* block, const void* ellipse, void* sums) noexcept nogil:
    kernels.information(block, <const ConicEllipse*>ellipse, <ConicSums*>sums)


cdef void add_derivatives(const Block* block, const void* ellipse, void* sums) noexcept nogil:
    kernels.derivatives(block, <const ConicEllipse*>ellipse, <ConicSums*>sums)


cdef Reading READING = Reading.SELECTED_OR_PAIRS
cdef Pass MOMENT_PASS = Pass(add_moments, NULL, sizeof(ConicMoments), 0.5, READING)
cdef Pass INFORMATION_PASS = Pass(add_information, NULL, sizeof(ConicSums), 3, READING)
cdef Pass DERIVATIVE_PASS = Pass(add_derivatives, NULL, sizeof(ConicSums), 5, READING)


cdef inline bint ellipse_of(const Cloud* cloud, Conic conic, ConicEllipse* ellipse) noexcept nogil:
    ellipse.frame, ellipse.conic = cloud.frame, conic
    return shape_ellipse(ellipse)


cdef inline bint is_bounded(const Cloud* cloud, Conic conic, ConicEllipse* ellipse) noexcept nogil:
    return ellipse_of(cloud, conic, ellipse) and ellipse.model.level < LONGEST


cdef int differentiate(const void* context, double* values) except -1 nogil:
    cdef const Cloud* cloud = <const Cloud*>context
    cdef Solution* solution = <Solution*>values
    cdef ConicEllipse ellipse
    ellipse_of(cloud, solution.conic, &ellipse)
    return sweep(cloud.points, &cloud.scale, &DERIVATIVE_PASS, &ellipse, &solution.sums)


cdef int move(const void* cloud, double* terms, const double* step, int _steps) noexcept nogil:
    """Take the step, halving it until the conic is still an ellipse."""
    cdef ConicEllipse ellipse
    cdef double share = 1
    cdef Conic moved
    cdef int i, _
    for _ in range(MOST_HALVINGS):
        for i in range(TERMS):
            (<double*>&moved)[i] = terms[i] + share * step[i]
        if ellipse_of(<const Cloud*>cloud, moved, &ellipse):
            (<Conic*>terms)[0] = moved
            return Status.OK if ellipse.model.level < LONGEST else Status.UNBOUNDED
        share /= 2
    return Status.UNBOUNDED


cdef void push(const void* _cloud, int steps, double* step) noexcept nogil:
    cdef int i
    for i in range(TERMS):
        step[i] = PUSH * ((steps + i) % 3 - 1)


cdef int refine(const Cloud* cloud, double spread, Solution* solution) except -1 nogil:
    cdef Descent task = Descent(TERMS, TERMS, TERMS, spread, LAST_STEP, differentiate, move, push)
    return descend(task, cloud, <double*>solution)


cdef int fit_geometric(
    const Cloud* cloud, const Scatter* scatter, double spread, bint has_start, Solution* best
) except -1 nogil:
    """Descend from Taubin's ellipse, which is in `best`; failing that, from the direct one."""
    cdef int status = refine(cloud, spread, best) if has_start else Status.UNBOUNDED
    cdef ConicEllipse ellipse
    cdef Solution other
    cdef int other_status
    if status == Status.OK:
        return status
    direct_conic(scatter, &other.conic)
    if not is_bounded(cloud, other.conic, &ellipse):
        return status
    other_status = refine(cloud, spread, &other)
    if has_start and best.sums.squares <= other.sums.squares:
        return status
    best[0] = other
    return other_status


cdef void find_jacobian(const ConicEllipse* ellipse, double (*rows)[TERMS]) noexcept nogil:
    """Give the derivatives of (x, y, a, b, angle) by the terms, with lengths in the frame's unit.

    Each term is written about the centre and on the ellipse's axes. Its slope moves the centre, its
    value at each vertex moves that vertex, and its twist turns the axes.
    """
    cdef const Model* model = &ellipse.model
    cdef const Frame* frame = &ellipse.frame
    cdef double a = model.level, b = model.minor
    cdef double u = model.x, v = model.y * frame.stretch
    # The semi-axes as vectors in (u, v), and the axes' direction in (x, y).
    cdef double au = a * model.normal_x, av = a * model.normal_y * frame.stretch
    cdef double bu = -b * model.normal_y, bv = b * model.normal_x * frame.stretch
    cdef double x = model.normal_x * frame.along_x - model.normal_y * frame.along_y
    cdef double y = model.normal_x * frame.along_y + model.normal_y * frame.along_x
    cdef double per = -0.5 / ellipse.depth
    cdef double turn = 2 * per * a * b / ((a - b) * (a + b))
    cdef double[TERMS] value = [u * u - v * v, 2 * u * v, u, v, 1]
    cdef double[TERMS] along = [2 * (u * au - v * av), 2 * (u * av + v * au), au, av, 0]
    cdef double[TERMS] across = [2 * (u * bu - v * bv), 2 * (u * bv + v * bu), bu, bv, 0]
    cdef double[TERMS] at_a = [au * au - av * av, 2 * au * av, 0, 0, 0]
    cdef double[TERMS] at_b = [bu * bu - bv * bv, 2 * bu * bv, 0, 0, 0]
    cdef double[TERMS] twist = [au * bu - av * bv, au * bv + av * bu, 0, 0, 0]
    cdef int k
    for k in range(TERMS):
        rows[0][k] = per * (a * along[k] * x - b * across[k] * y)
        rows[1][k] = per * (a * along[k] * y + b * across[k] * x)
        rows[2][k] = per * a * (value[k] + at_a[k])
        rows[3][k] = per * b * (value[k] + at_b[k])
        rows[4][k] = turn * twist[k]


cdef void set_uncertainty(
    const ConicEllipse* ellipse, const ConicSums* sums, Fit* fit
) noexcept nogil:
    cdef double unit = ellipse.frame.unit
    cdef double inverse[PRODUCTS]
    cdef double rows[TERMS][TERMS]
    cdef double product[TERMS]
    cdef bint is_known = invert(sums.information, TERMS, TERMS, inverse) and fit.n > TERMS
    cdef int i, j
    fit.squares = sums.squares * unit * unit
    fit.variance = fit.squares / (fit.n - TERMS) if is_known else NAN
    find_jacobian(ellipse, rows)
    for j in range(TERMS):
        rows[4][j] /= unit
    for i in range(TERMS):
        multiply(inverse, rows[i], TERMS, product)
        for j in range(i, TERMS):
            fit.details[entry(TERMS, i, j)] = dot(product, rows[j], TERMS)


cdef int check_proportions(const ConicEllipse* ellipse, const Fit* fit) noexcept nogil:
    """Refuse an ellipse that is only a noisy parabola, or a noisy line."""
    cdef double a = ellipse.model.level * ellipse.frame.unit
    cdef double b = ellipse.model.minor * ellipse.frame.unit
    cdef double deviations = NEEDLE_DEVIATIONS + FEW_POINTS / max(fit.n - TERMS, 1)
    if ellipse.model.level > GIANT:
        if a < GIANT_ERRORS * sqrt(fit.variance * fit.details[entry(TERMS, 2, 2)]):
            return Status.UNBOUNDED
    if a > NEEDLE * b and b < deviations * sqrt(fit.variance * fit.n / fit.weight):
        return Status.COLLINEAR
    return Status.OK


cdef int unscale(Model* model, int exponent) noexcept nogil:
    if exponent:
        model.x, model.y = ldexp(model.x, exponent), ldexp(model.y, exponent)
        model.level, model.minor = ldexp(model.level, exponent), ldexp(model.minor, exponent)
    if max(fabs(model.x), fabs(model.y), model.level) <= DBL_MAX and model.minor > 0:
        return Status.OK
    return Status.OUT_OF_RANGE


cdef int survey(Cloud* cloud, Precision relative, Scatter* scatter, Fit* fit) except -1 nogil:
    """Check the points, and find their frame and their scatter in it."""
    cdef ConicMoments sums
    cdef Moments moments
    cdef Axes axes
    cdef int status
    if measure(cloud.points, Purpose.ORTHOGONAL_LINE, &moments):
        return Status.BAD_VALUE
    status = check_count(&moments, TERMS, fit)
    if status:
        return status
    principal_axes(&moments, &axes)
    if not axes.major > 0:
        return Status.IDENTICAL
    if is_collinear(&moments, &axes, relative):
        return Status.COLLINEAR
    fit.weight = moments.weight
    fit.scale = cloud.scale = moments.scale
    cloud.frame = Frame(
        moments.origin_x, moments.origin_y, moments.mean_x, moments.mean_y, axes.along_x,
        axes.along_y, sqrt(axes.major / moments.weight), sqrt(axes.major / axes.minor),
    )
    sweep(cloud.points, &cloud.scale, &MOMENT_PASS, &cloud.frame, &sums)
    return Status.OK if find_scatter(&sums, moments.weight, scatter) else Status.ISOTROPIC


cdef int report(
    const Cloud* cloud, const Options* options, bint has_sums, Solution* solution, Fit* fit
) except -1 nogil:
    """Fill in the fit from a conic, unless that is no proper ellipse."""
    cdef ConicEllipse ellipse
    if not is_bounded(cloud, solution.conic, &ellipse):
        return Status.UNBOUNDED
    place_ellipse(&ellipse, &fit.model)
    if options.draft:
        return Status.OK
    if not has_sums:
        sweep(cloud.points, &cloud.scale, &INFORMATION_PASS, &ellipse, &solution.sums)
    set_uncertainty(&ellipse, &solution.sums, fit)
    return check_proportions(&ellipse, fit)


cdef int solve(
    const Cloud* cloud, const Scatter* scatter, const Options* options, Fit* fit
) except -1 nogil:
    cdef ConicEllipse ellipse
    cdef Solution best
    cdef bint is_ellipse
    cdef int status
    taubin_conic(scatter, cloud.frame.stretch, &best.conic)
    is_ellipse = is_bounded(cloud, best.conic, &ellipse)
    if options.method == Method.TAUBIN or options.draft and is_ellipse:
        return report(cloud, options, False, &best, fit)
    # The direct fit returns an ellipse for any points. Where Taubin's is no ellipse or a very long
    # one, the geometric fit has to confirm that there is one.
    if not options.draft and (
        options.method == Method.GEOMETRIC or not is_ellipse or ellipse.model.level > GIANT
    ):
        status = fit_geometric(cloud, scatter, fit.weight, is_ellipse, &best)
        if status != Status.UNBOUNDED:  # "collinear" explains more than "not converged"
            status = report(cloud, options, True, &best, fit) or status
        if status or options.method == Method.GEOMETRIC:
            return status
    direct_conic(scatter, &best.conic)
    return report(cloud, options, False, &best, fit)


cdef int fit_ellipse(const Points* given, const Options* options, Fit* fit) except -1 nogil:
    cdef Points points = given[0]
    cdef Scatter scatter
    cdef Buffer buffer
    cdef Cloud cloud
    convert_if_short(&points, &buffer)
    cloud.points = &points
    fit.flags = 0
    return (
        survey(&cloud, precision_of(given), &scatter, fit)
        or solve(&cloud, &scatter, options, fit)
        or unscale(&fit.model, fit.scale.x)
    )
