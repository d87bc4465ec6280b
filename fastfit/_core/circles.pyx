"""Fit one circle: check the points, choose the solver, and work out the uncertainty."""

from libc.float cimport DBL_EPSILON, DBL_MAX
from libc.math cimport NAN, fabs, ldexp, sqrt

from fastfit._core.algebraic cimport algebraic_arc, circle_through
from fastfit._core.geometric cimport Cloud, Solution, assess, fit_free, fit_radius
from fastfit._core.lines cimport check_count
from fastfit._core.moments cimport Axes, Purpose, measure, principal_axes
from fastfit._core.points cimport Buffer, Extent, find_extent, precision, read_block, view_block
from fastfit._core.symmetric cimport form, invert_leading
from fastfit._core.types cimport CONSTRAINED, Method, Status
from fastfit._kernels.point_table cimport BLOCK, Arc, Block, Model, X, Y


cdef struct Precision:
    double x, y


cdef inline double rounding_across(
    const Moments* moments, const Axes* axes, Precision relative
) noexcept nogil:
    """Return how far rounding alone could scatter the points across their main axis."""
    cdef double length = 2 * sqrt(axes.major / moments.weight)
    cdef double x = fabs(moments.origin_x + moments.mean_x) + length * axes.along_x
    cdef double y = fabs(moments.origin_y + moments.mean_y) + length * fabs(axes.along_y)
    return 0.5 * (relative.x * x * fabs(axes.along_y) + relative.y * y * axes.along_x)


cdef inline int start_circle(
    const Moments* moments, const Options* options, Precision relative, Axes* axes, Arc* arc,
    Fit* fit,
) noexcept nogil:
    """Refuse points that fix no circle, and give the others their algebraic fit."""
    cdef int status = check_count(moments, 3, fit)
    cdef bint geometric = options.method == Method.GEOMETRIC
    cdef double rounding
    fit.method = options.method
    fit.flags = CONSTRAINED if options.radius_low == options.radius_high else 0
    if status:
        return status
    principal_axes(moments, axes)
    if not axes.major > 0:
        return Status.IDENTICAL
    rounding = rounding_across(moments, axes, relative)
    if axes.minor <= moments.weight * rounding * rounding:
        return Status.COLLINEAR
    algebraic_arc(moments, axes, Method.TAUBIN if geometric else options.method, arc)
    fit.scale = moments.scale
    fit.weight = moments.weight
    return Status.OK


cdef inline int place_circle(
    const Moments* moments, const Axes* axes, const Arc* arc, Model* circle
) noexcept nogil:
    cdef double radius = 1 / arc.curvature
    cdef double size = sqrt(axes.major / moments.weight)
    if not fabs(radius) * 16 * DBL_EPSILON < size:  # the bend is lost in rounding
        return Status.STRAIGHT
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
    fit.details[:] = [NAN, NAN, NAN, NAN, NAN, NAN]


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
    if fit.n > unknowns and invert_leading(solution.sums.information, fixed, inverse):
        x[:] = [arc.normal_x, -r * arc.normal_y, -r * r * arc.normal_x]
        y[:] = [arc.normal_y, r * arc.normal_x, -r * r * arc.normal_y]
        radius[:] = [0, 0, -r * fabs(r)]
        fit.variance = fit.squares / (fit.n - unknowns)
        fit.details[:] = [
            form(x, inverse, x), form(x, inverse, y), form(x, inverse, radius),
            form(y, inverse, y), form(y, inverse, radius), form(radius, inverse, radius),
        ]


cdef int solve_circle(const Moments* moments, const Options* options, Fit* fit) noexcept nogil:
    """Give the algebraic circle of moments alone, which know no geometric distances."""
    cdef Precision relative = Precision(4 * DBL_EPSILON, 4 * DBL_EPSILON)
    cdef Axes axes
    cdef Arc arc
    cdef int status = start_circle(moments, options, relative, &axes, &arc, fit)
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


cdef int fit_circle(const Points* points, const Options* options, Fit* fit) except -1 nogil:
    cdef Precision relative = Precision(precision(&points.values[X]), precision(&points.values[Y]))
    cdef double bound = options.radius_low
    cdef Cloud cloud
    cdef Solution best
    cdef Buffer buffer
    cdef Block block
    cdef Points converted
    cdef int status
    cloud.points = points
    if points.count <= BLOCK:  # convert and select once for all the passes
        if read_block(points, 0, NULL, &buffer, &block):
            return Status.BAD_VALUE
        view_block(&block, &converted)
        cloud.points = &converted
    if measure(cloud.points, Purpose.CIRCLE, &cloud.moments):
        return Status.BAD_VALUE
    status = start_circle(&cloud.moments, options, relative, &cloud.axes, &best.arc, fit)
    if status:
        return status
    if options.radius_low < options.radius_high:
        if options.method == Method.GEOMETRIC and not options.draft and fit_free(&cloud, &best):
            return Status.NOT_CONVERGED
        bound = allowed_radius(&cloud, options, &best.arc)
    if bound and fit_radius(&cloud, ldexp(bound, -cloud.moments.scale.x), &best):
        return Status.NOT_CONVERGED
    status = place_circle(&cloud.moments, &cloud.axes, &best.arc, &fit.model)
    if bound:
        fit.model.level = bound
    if status or options.draft:
        return status
    if options.method != Method.GEOMETRIC:
        assess(&cloud, &best)
    set_uncertainty(&best, fit)
    return Status.OK


cdef int fit_three(const Points* points, const Options* _options, Fit* fit) except -1 nogil:
    """Give the circle through exactly three points."""
    cdef Extent extent
    cdef Buffer buffer
    cdef Block block
    fit.method = Method.THREE_POINT
    if find_extent(points, &extent):
        return Status.BAD_VALUE
    read_block(points, 0, NULL, &buffer, &block)
    forget_uncertainty(fit)
    fit.n = 3
    fit.weight = 3
    fit.squares = 0
    return 0 if circle_through(block.values[X], block.values[Y], &fit.model) else Status.COLLINEAR
