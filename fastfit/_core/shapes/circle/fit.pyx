"""Fit one circle: check the points, choose the solver, and work out the uncertainty."""

from libc.float cimport DBL_EPSILON, DBL_MAX
from libc.math cimport INFINITY, NAN, fabs, ldexp

from fastfit._core.base.symmetric cimport form, invert
from fastfit._core.base.types cimport CONSTRAINED, Status
from fastfit._core.data.points cimport (
    Buffer,
    Extent,
    Pass,
    Reading,
    find_extent,
    kernels,
    read_block,
    sweep,
    view_block,
)
from fastfit._core.shapes.circle.algebraic cimport algebraic_arcs, circle_through
from fastfit._core.shapes.circle.geometric cimport Solution, assess, fit_free, fit_radius
from fastfit._core.shapes.circle.model cimport Method
from fastfit._core.solve.moments cimport Axes, Purpose, check_count, measure, measure_run
from fastfit._core.solve.rounding cimport Precision, is_collinear, precision_of
from fastfit._kernels.point_table cimport BLOCK, RUN, Arc, Model, X, Y

# Up to this ratio of radius to the points' size, a distance from the centre loses under 3 digits.
cdef double FLATTEST = 500
# If the squared residuals are under this share of the points' minor spread, errors taken from the
# points' scatter are as accurate as that.
cdef double QUIET = 0.01
# Two circles can be averaged if their centres are within this share of the radius.
cdef double ALIKE = 0.01


cdef inline Method algebraic_method(const Options* options) noexcept nogil:
    return Method.TAUBIN if options.method == Method.GEOMETRIC else <Method>options.method


cdef inline int start_circle(
    const Moments* moments, const Axes* axes, const Options* options, Precision relative, Fit* fit
) noexcept nogil:
    """Refuse points that fix no circle."""
    cdef int status = check_count(moments, 3, fit)
    fit.flags = CONSTRAINED if options.radius_low == options.radius_high else 0
    if status:
        return status
    if not axes.major > 0:
        return Status.IDENTICAL
    if is_collinear(moments, axes, relative):
        return Status.COLLINEAR
    fit.scale = moments.scale
    fit.weight = moments.weight
    return Status.OK


cdef inline int place_circle(
    const Moments* moments, const Axes* axes, const Arc* arc, Model* circle
) noexcept nogil:
    cdef double radius = 1 / arc.curvature
    cdef double rounding = radius * 16 * DBL_EPSILON
    if not moments.weight * rounding * rounding < axes.major:  # the bend is lost in rounding
        return Status.UNBOUNDED
    circle.x = arc.origin_x + (arc.anchor_x + radius * arc.normal_x)
    circle.y = arc.origin_y + (arc.anchor_y + radius * arc.normal_y)
    circle.normal_x = circle.normal_y = 0
    circle.level = fabs(radius)
    if moments.scale.x:
        circle.x = ldexp(circle.x, moments.scale.x)
        circle.y = ldexp(circle.y, moments.scale.x)
        circle.level = ldexp(circle.level, moments.scale.x)
        if not max(fabs(circle.x), fabs(circle.y), circle.level) <= DBL_MAX:
            return Status.OUT_OF_RANGE
    return Status.OK


cdef inline void forget_uncertainty(Fit* fit) noexcept nogil:
    fit.squares = fit.variance = NAN
    fit.details[:6] = [NAN, NAN, NAN, NAN, NAN, NAN]


cdef inline void set_uncertainty(const Solution* solution, Fit* fit) noexcept nogil:
    """Carry the covariance of (shift, turn, curvature) over to (x, y, radius)."""
    cdef const Arc* arc = &solution.arc
    cdef bint fixed = fit.flags & CONSTRAINED
    cdef int unknowns = 2 if fixed else 3
    cdef double r = 1 / arc.curvature
    cdef double inverse[6]
    cdef double x[3]
    cdef double y[3]
    cdef double radius[3]
    forget_uncertainty(fit)
    fit.squares = solution.sums.squares
    if fit.n > unknowns and invert(solution.sums.information, 3, unknowns, inverse):
        x[:] = [arc.normal_x, -r * arc.normal_y, -r * r * arc.normal_x]
        y[:] = [arc.normal_y, r * arc.normal_x, -r * r * arc.normal_y]
        radius[:] = [0, 0, -r * fabs(r)]
        fit.variance = fit.squares / (fit.n - unknowns)
        fit.details[:6] = [
            form(x, inverse, x, 3), form(x, inverse, y, 3), form(x, inverse, radius, 3),
            form(y, inverse, y, 3), form(y, inverse, radius, 3), form(radius, inverse, radius, 3),
        ]


cdef int solve_circle(
    const Moments* moments, const Options* options, Precision relative, Fit* fit
) noexcept nogil:
    """Give the algebraic circle of moments alone, which know no geometric distances."""
    cdef Axes axes
    cdef Arc arc
    cdef int status
    algebraic_arcs(moments, 1, <Method>options.method, &axes, &arc)
    status = start_circle(moments, &axes, options, relative, fit)
    forget_uncertainty(fit)
    return status if status else place_circle(moments, &axes, &arc, &fit.model)


cdef inline double allowed_radius(
    const Cloud* cloud, const Options* options, const Arc* arc
) noexcept nogil:
    """Return the bound that the arc's radius breaks, or zero."""
    cdef double radius = 1 / fabs(arc.curvature)
    if cloud.moments.scale.x:
        radius = ldexp(radius, cloud.moments.scale.x)
    if radius <= options.radius_low:
        return options.radius_low
    return options.radius_high if radius > options.radius_high else 0


cdef void add_squares(const Block* block, const void* circle, void* total) noexcept nogil:
    (<double*>total)[0] += kernels.circle_squares(block, <const Model*>circle)


cdef Pass SQUARES_PASS = Pass(add_squares, NULL, sizeof(double), 0.7, Reading.SELECTED)


cdef inline Model scaled_circle(const Fit* fit) noexcept nogil:
    cdef Model circle = fit.model
    if fit.scale.x:
        circle.x = ldexp(circle.x, -fit.scale.x)
        circle.y = ldexp(circle.y, -fit.scale.x)
        circle.level = ldexp(circle.level, -fit.scale.x)
    return circle


cdef inline bint set_uncertainty_from_spread(
    const Cloud* cloud, const Model* circle, Fit* fit
) noexcept nogil:
    """Get an algebraic fit's errors with no further pass; return false if it is too noisy.

    Near the circle, a point's direction from the centre is its offset over the radius, so the
    information matrix is the points' own scatter.
    """
    cdef const Moments* moments = cloud.moments
    cdef const Axes* axes = &cloud.axes
    cdef double r = circle.level
    cdef double shared = r * r / (axes.major * axes.minor)
    cdef double along = shared * axes.minor
    cdef double extra = shared * axes.gap
    cdef double per_r = 1 / r
    cdef double xx = along + extra * axes.along_y * axes.along_y
    cdef double xy = -extra * axes.along_x * axes.along_y
    cdef double yy = along + extra * axes.along_x * axes.along_x
    cdef double x = ((circle.x - moments.origin_x) - moments.mean_x) * per_r
    cdef double y = ((circle.y - moments.origin_y) - moments.mean_y) * per_r
    cdef double xr = xx * x + xy * y
    cdef double yr = xy * x + yy * y
    fit.variance = fit.squares / (fit.n - 3) if fit.n > 3 else NAN
    fit.details[0], fit.details[1], fit.details[2] = xx, xy, xr  # faster than by a slice
    fit.details[3], fit.details[4] = yy, yr
    fit.details[5] = 1 / moments.weight + xr * x + yr * y
    return fit.squares <= QUIET * axes.minor


cdef inline int refine_circle(
    const Cloud* cloud, const Options* options, Solution* best, Fit* fit
) except -1 nogil:
    """Go from the algebraic arc to the model that the options ask for."""
    cdef double bound = options.radius_low
    cdef int status
    if options.method == Method.GEOMETRIC and options.radius_low < options.radius_high:
        if not options.draft and fit_free(cloud, best):
            return Status.NOT_CONVERGED
        bound = allowed_radius(cloud, options, &best.arc)
    if bound and fit_radius(cloud, ldexp(bound, -cloud.moments.scale.x), options.draft, best):
        return Status.NOT_CONVERGED
    status = place_circle(cloud.moments, &cloud.axes, &best.arc, &fit.model)
    if bound:
        fit.model.level = bound
    return status


cdef inline int sum_squares(
    const Cloud* cloud, const Block* only_block, Solution* best, Fit* fit
) except -1 nogil:
    """Give an algebraic fit its squared distances from the centre; NaN if those would cancel."""
    cdef Model circle = scaled_circle(fit)
    if cloud.points == NULL:  # remote passes are slow, so one gives the information matrix too
        assess(cloud, best)
    if circle.level * circle.level * fit.weight > FLATTEST * FLATTEST * cloud.axes.major:
        fit.squares = NAN
    elif cloud.points == NULL:
        fit.squares = best.sums.squares
    elif only_block != NULL and not (fit.scale.x or fit.scale.weight):
        fit.squares = kernels.circle_squares(only_block, &circle)
    else:
        sweep(cloud.points, &fit.scale, &SQUARES_PASS, &circle, &fit.squares)
    return Status.OK


cdef inline int finish_circle(
    const Cloud* cloud, const Options* options, Solution* best, Fit* fit
) except -1 nogil:
    cdef Model circle = scaled_circle(fit)
    if options.method != Method.GEOMETRIC:
        if set_uncertainty_from_spread(cloud, &circle, fit):
            return Status.OK
        if cloud.points != NULL:
            assess(cloud, best)
    set_uncertainty(best, fit)
    return Status.OK


cdef int fit_circle_run(
    const Points* source, const Block* blocks, int count, const Options* options, Fit* fits
) except -1 nogil:
    cdef Precision relative = precision_of(source)
    cdef Points converted[RUN]
    cdef Moments moments[RUN]
    cdef Axes axes[RUN]
    cdef Arc arcs[RUN]
    cdef Cloud clouds[RUN]
    cdef Solution best[RUN]
    cdef int i
    if measure_run(blocks, count, Purpose.CIRCLE, moments):
        return Status.BAD_VALUE
    algebraic_arcs(moments, count, algebraic_method(options), axes, arcs)
    for i in range(count):
        view_block(&blocks[i], &converted[i])
        clouds[i].points = &converted[i]
        clouds[i].moments = &moments[i]
        clouds[i].axes = axes[i]
        best[i].arc = arcs[i]
        fits[i].status = start_circle(&moments[i], &axes[i], options, relative, &fits[i])
    for i in range(count):
        if fits[i].status == Status.OK:
            fits[i].status = refine_circle(&clouds[i], options, &best[i], &fits[i])
    if options.draft:
        return Status.OK
    for i in range(count):
        if fits[i].status == Status.OK and options.method != Method.GEOMETRIC:
            sum_squares(&clouds[i], &blocks[i], &best[i], &fits[i])
    for i in range(count):
        if fits[i].status == Status.OK:
            finish_circle(&clouds[i], options, &best[i], &fits[i])
    return Status.OK


cdef int fit_measured_circle(
    Cloud* cloud, const Options* options, Precision relative, Fit* fit
) except -1 nogil:
    cdef Solution best
    cdef int status
    algebraic_arcs(cloud.moments, 1, algebraic_method(options), &cloud.axes, &best.arc)
    status = start_circle(cloud.moments, &cloud.axes, options, relative, fit)
    status = status or refine_circle(cloud, options, &best, fit)
    if status or options.draft:
        return status
    if options.method != Method.GEOMETRIC:
        sum_squares(cloud, NULL, &best, fit)
    return finish_circle(cloud, options, &best, fit)


cdef int match_geometric_bias(
    Cloud* cloud, Options options, Precision relative, Model* taubin
) except -1 nogil:
    """Move a draft halfway to Hyper's circle, where its bias matches the geometric fit's.

    With many points that bias exceeds the standard error.
    """
    cdef Fit hyper
    options.method = Method.HYPER
    options.radius_low, options.radius_high = 0, INFINITY
    if fit_measured_circle(cloud, &options, relative, &hyper):
        return 0
    if fabs(hyper.model.x - taubin.x) + fabs(hyper.model.y - taubin.y) < ALIKE * taubin.level:
        taubin.x += 0.5 * (hyper.model.x - taubin.x)
        taubin.y += 0.5 * (hyper.model.y - taubin.y)
        taubin.level += 0.5 * (hyper.model.level - taubin.level)
    return 0


cdef int fit_long_circle(const Points* points, const Options* options, Fit* fit) except -1 nogil:
    cdef int status
    cdef Moments moments
    cdef Cloud cloud
    cloud.points = points
    cloud.moments = &moments
    if measure(points, Purpose.CIRCLE, &moments):
        return Status.BAD_VALUE
    status = fit_measured_circle(&cloud, options, precision_of(points), fit)
    if status == Status.OK and options.draft and options.method == Method.GEOMETRIC:
        if options.radius_low < fit.model.level < options.radius_high:
            match_geometric_bias(&cloud, options[0], precision_of(points), &fit.model)
    return status


cdef int fit_circle(const Points* points, const Options* options, Fit* fit) except -1 nogil:
    cdef Buffer buffer
    cdef Block block
    if points.count > BLOCK:
        return fit_long_circle(points, options, fit)
    if read_block(points, 0, NULL, &buffer, &block):
        return Status.BAD_VALUE
    return fit_circle_run(points, &block, 1, options, fit) or fit.status


cdef int fit_three(const Points* points, const Options* _options, Fit* fit) except -1 nogil:
    """Give the circle through exactly three points."""
    cdef Extent extent
    cdef Buffer buffer
    cdef Block block
    if find_extent(points, &extent):
        return Status.BAD_VALUE
    read_block(points, 0, NULL, &buffer, &block)
    forget_uncertainty(fit)
    fit.n = 3
    fit.weight = 3
    fit.squares = 0
    return 0 if circle_through(block.values[X], block.values[Y], &fit.model) else Status.COLLINEAR
