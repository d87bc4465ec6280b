"""The table of operations for each shape."""

from libc.float cimport DBL_EPSILON, DBL_MAX
from libc.math cimport INFINITY, M_PI, fabs, hypot, sqrt

from fastfit._core.base.types cimport Method
from fastfit._core.data.points cimport kernels
from fastfit._core.shapes.circle.algebraic cimport circle_through
from fastfit._core.shapes.circle.fit cimport fit_circle, fit_circle_run
from fastfit._core.shapes.line.fit cimport fit_line, fit_line_run
from fastfit._core.shapes.line.york cimport fit_york
from fastfit._kernels.point_table cimport WITH_ERRORS, Block

# A band wider than this share of the radius is closing into a disc, which any clump would fill.
cdef double WIDEST_RING = 0.4
# Three noisy points may miss the allowed radii by this factor, and still be worth a try.
cdef double RADIUS_SLACK = 1.5
# A line can take a square's diagonal, or a Gaussian cloud's dense middle.
cdef double LINE_LENGTH = 1.25
# A normal this close to an axis sees the grid of that axis alone.
cdef double AXIS_PARALLEL = 1e-9


cdef bint line_through_sample(
    const double* x, const double* y, const Options* options, Model* line
) noexcept nogil:
    cdef double from_x = options.through_x if options.has_through else x[1]
    cdef double from_y = options.through_y if options.has_through else y[1]
    cdef double run = x[0] - from_x
    cdef double rise = y[0] - from_y
    cdef double length = run if options.method == Method.OLS else hypot(run, rise)
    line[0] = Model(from_x, from_y, -rise / length, run / length, 0)
    return fabs(line.normal_x) <= DBL_MAX


cdef BandLimits line_limits(
    const Model* line, const Resolution* grid, double _reach
) noexcept nogil:
    cdef double across_x = fabs(line.normal_x)
    cdef double across_y = fabs(line.normal_y)
    cdef double rounding = max(  # a line drawn from a far stray has that point's rounding
        across_x * grid.rounding_x + across_y * grid.rounding_y,
        4 * DBL_EPSILON * (across_x * fabs(line.x) + across_y * fabs(line.y)),
    )
    cdef double step = grid.step
    if across_x * grid.rounding_x <= AXIS_PARALLEL * across_y * grid.rounding_y:
        step = grid.step_y
    elif across_y * grid.rounding_y <= AXIS_PARALLEL * across_x * grid.rounding_x:
        step = grid.step_x
    return BandLimits(rounding, step, INFINITY, LINE_LENGTH)


cdef void places_along_x(
    const Block* block, const Model* _line, double x, double y, double* out
) noexcept nogil:
    cdef Model level = Model(0, 0, 0, 1, 0)
    kernels.line_places(block, &level, x, y, out)


cdef bint circle_on_chord(
    const double* x, const double* y, double radius, double side, Model* circle
) noexcept nogil:
    cdef double half_x = 0.5 * (x[1] - x[0])
    cdef double half_y = 0.5 * (y[1] - y[0])
    cdef double half = hypot(half_x, half_y)
    cdef double share = half / radius
    cdef double depth = side * sqrt(max(1 - share * share, 0.0)) / share
    circle[0] = Model(x[0] + half_x - depth * half_y, y[0] + half_y + depth * half_x, 0, 0, radius)
    return 0 < share <= RADIUS_SLACK


cdef bint circle_through_sample(
    const double* x, const double* y, const Options* options, Model* circle
) noexcept nogil:
    cdef double radius, side
    if options.radius_low == options.radius_high:  # the sample's order picks the side
        return circle_on_chord(x, y, options.radius_low, 1, circle)
    if not circle_through(x, y, circle):
        return False
    radius = min(max(circle.level, options.radius_low), options.radius_high)
    if radius == circle.level:
        return True
    if not radius / RADIUS_SLACK <= circle.level <= radius * RADIUS_SLACK:
        return False
    side = (x[1] - x[0]) / radius * (circle.y - y[0]) - (y[1] - y[0]) / radius * (circle.x - x[0])
    return circle_on_chord(x, y, radius, 1 if side > 0 else -1, circle)


cdef BandLimits circle_limits(
    const Model* circle, const Resolution* grid, double reach
) noexcept nogil:
    cdef double rounding = grid.rounding_x + grid.rounding_y + 8 * DBL_EPSILON * circle.level
    cdef double size = circle.level / reach
    # A circle is longest in the scene when it just fits; beyond that it tends to a line.
    cdef double length = min(M_PI * size, LINE_LENGTH + (M_PI - LINE_LENGTH) / (size * size))
    return BandLimits(rounding, grid.step, WIDEST_RING * circle.level, length)


cdef Shape choose_shape(const Options* options, int columns) noexcept nogil:
    cdef Shape shape
    shape.metric = Metric.VERTICAL if options.method == Method.OLS else Metric.DISTANCE
    shape.has_drafts = shape.is_closed = options.method >= Method.GEOMETRIC
    if shape.is_closed:
        shape.sample_size = 2 if options.radius_low == options.radius_high else 3
        shape.through_sample = circle_through_sample
        shape.band_limits = circle_limits
        shape.residuals = kernels.circle_residuals
        shape.rough_residuals = kernels.rough_circle_residuals
        shape.places = kernels.circle_places
        shape.fit = fit_circle
        shape.fit_run = fit_circle_run
        return shape
    shape.sample_size = 1 if options.has_through else 2
    shape.through_sample = line_through_sample
    shape.band_limits = line_limits
    shape.residuals = kernels.line_residuals
    shape.places = places_along_x if options.method == Method.OLS else kernels.line_places
    shape.fit = fit_line
    shape.fit_run = fit_line_run
    if columns == WITH_ERRORS:
        shape.metric = Metric.STANDARDISED
        shape.residuals = kernels.standardised_residuals
        shape.fit = fit_york
        shape.fit_run = NULL
    shape.rough_residuals = shape.residuals
    return shape
