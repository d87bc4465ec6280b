"""The descriptor of a line in the plane."""

from collections import namedtuple

from libc.float cimport DBL_EPSILON, DBL_MAX
from libc.math cimport INFINITY, NAN, fabs, hypot, isfinite, sqrt
from libc.stdint cimport uint64_t

from fastfit._core.base.errors import DegenerateError

from fastfit._core.base.arguments cimport find_method, has_axes, pair, real_number
from fastfit._core.base.types cimport (
    CONSTRAINED,
    VERTICAL_RESIDUALS,
    Fit,
    Points,
    Status,
    default_options,
)
from fastfit._core.data.layout cimport Layout
from fastfit._core.data.points cimport kernels
from fastfit._core.shapes.descriptor cimport (
    FLAT_EXTENT,
    BandLimits,
    Descriptor,
    Metric,
    Resolution,
    RowFitter,
    Shortcut,
    endless,
    move_flat,
)
from fastfit._core.shapes.fields cimport grown
from fastfit._core.shapes.line.fields cimport line_fields
from fastfit._core.shapes.line.fit cimport fit_line, fit_line_run, squared_correlation
from fastfit._core.shapes.line.model cimport R_SQUARED, SLOPE, SLOPE_ERROR, SPREAD, Method
from fastfit._core.shapes.line.rows cimport fit_line_rows, stack_shortcut
from fastfit._core.shapes.line.sandwich cimport fit_with_sandwich
from fastfit._core.shapes.line.theil_sen cimport fit_theil_sen
from fastfit._core.shapes.line.york cimport fit_york
from fastfit._core.shapes.line.zone cimport fit_zone_line
from fastfit._core.solve.moments cimport Moments
from fastfit._kernels.point_table cimport PLANE, UNWEIGHTED, WITH_ERRORS, Block, Model, X, Y, planar

# A normal within about this many radians of an axis gives residuals on that axis's grid alone.
cdef double AXIS_PARALLEL = 1e-9


cdef bint line_through_sample(
    const Block* block, const int* chosen, const Options* options, Model* line
) noexcept nogil:
    cdef const double* x = block.values[X]
    cdef const double* y = block.values[Y]
    cdef double from_x = options.through_x if options.has_through else x[chosen[1]]
    cdef double from_y = options.through_y if options.has_through else y[chosen[1]]
    cdef double run = x[chosen[0]] - from_x
    cdef double rise = y[chosen[0]] - from_y
    cdef double length = run if options.method == Method.OLS else sqrt(run * run + rise * rise)
    if options.method != Method.OLS and not 1e-150 < length < 1e150:  # hypot is safe, but slow
        length = hypot(run, rise)
    line[0] = planar(from_x, from_y, -rise / length, run / length, 0)
    return fabs(line.normal_x) <= DBL_MAX


cdef BandLimits line_limits(
    const Model* line, const Resolution* grid, double _reach
) noexcept nogil:
    cdef double across_x = fabs(line.normal_x)
    cdef double across_y = fabs(line.normal_y)
    cdef double rounding = max(  # a line anchored at a far outlier has that point's rounding
        across_x * grid.rounding_x + across_y * grid.rounding_y,
        4 * DBL_EPSILON * (across_x * fabs(line.x) + across_y * fabs(line.y)),
    )
    cdef double step = grid.step
    if across_x * grid.rounding_x <= AXIS_PARALLEL * across_y * grid.rounding_y:
        step = grid.step_y
    elif across_y * grid.rounding_y <= AXIS_PARALLEL * across_x * grid.rounding_x:
        step = grid.step_x
    return BandLimits(rounding, step, INFINITY, FLAT_EXTENT)


cdef void places_along_x(
    const Block* block, const Model* _line, double x, double y, double* out
) noexcept nogil:
    cdef Model level = planar(0, 0, 0, 1, 0)
    kernels.line_places(block, &level, x, y, out)


cdef void project_on_line(const Model* line, double x, double y, double* out) noexcept nogil:
    cdef double place = line.normal_y * (x - line.x) - line.normal_x * (y - line.y)
    out[0] = line.x + (line.level * line.normal_x + place * line.normal_y)
    out[1] = line.y + (line.level * line.normal_y - place * line.normal_x)


cdef void describe_line(const Options* options, Extras extras, Shape* shape) noexcept nogil:
    shape.dimension, shape.codimension = PLANE, 1
    shape.parameters = shape.sample_size = 1 if options.has_through else 2
    shape.metric = Metric.VERTICAL if options.method == Method.OLS else Metric.DISTANCE
    shape.is_closed = shape.has_drafts = False
    shape.simpler = NULL
    shape.fit, shape.fit_run, shape.cost = fit_line, fit_line_run, 1
    shape.through_sample = line_through_sample
    shape.residuals = kernels.line_residuals
    shape.places = places_along_x if options.method == Method.OLS else kernels.line_places
    shape.size = shape.length = endless
    shape.band_limits = line_limits
    shape.translate, shape.project = move_flat, project_on_line
    if extras == WITH_ERRORS:
        shape.metric = Metric.STANDARDISED
        shape.residuals = kernels.standardised_residuals
        shape.fit, shape.fit_run, shape.cost = fit_york, NULL, 8
    elif options.method == Method.ZONE:
        shape.fit, shape.fit_run, shape.cost = fit_zone_line, NULL, 20
    elif options.method == Method.THEIL_SEN:
        shape.fit, shape.fit_run, shape.cost = fit_theil_sen, NULL, 50
    elif options.method == Method.HC3 or options.method == Method.HAC:
        shape.fit, shape.fit_run, shape.cost = fit_with_sandwich, NULL, 5
    shape.rough_residuals = shape.residuals


cdef void derive_line(Fit* fit) noexcept nogil:
    """Work out what a batch of plain lines does not store."""
    cdef Py_ssize_t dof = fit.n - (1 if fit.flags & CONSTRAINED else 2)
    cdef Moments moments
    fit.weight = fit.n
    fit.variance = fit.squares / dof if dof > 0 else NAN
    if fit.flags & VERTICAL_RESIDUALS and not fit.flags & CONSTRAINED:
        fit.model.normal_x, fit.model.normal_y = -fit.details[SLOPE], 1
        moments.xx, moments.rss = fit.details[SPREAD], fit.squares
        moments.slope = grown(fit.details[SLOPE], fit.scale.x - fit.scale.y)
        fit.details[R_SQUARED] = squared_correlation(&moments)


cdef int choose_errors(Options* options, object method, tuple errors) except -1:
    sigma_x, sigma_y, correlation = errors
    if correlation is not None and (sigma_x is None or sigma_y is None):
        raise ValueError("correlation needs both sigma_x and sigma_y")
    if sigma_x is None:
        options.method = Method.OLS
    elif method is not None and options.method == Method.OLS:
        raise ValueError("method='ols' takes x as exact, which contradicts sigma_x")
    elif has_axes(sigma_x) or has_axes(sigma_y) or has_axes(correlation):
        options.method = Method.YORK
    else:
        options.method = Method.DEMING
    return 0


cdef int choose_through(Options* options, object through) except -1:
    x, y = pair(through, "through must be one point (x, y)")
    options.has_through = True
    options.through_x = real_number(x, "through")
    options.through_y = real_number(y, "through")
    if not (isfinite(options.through_x) and isfinite(options.through_y)):
        raise ValueError(f"through must be finite, not {through!r}")
    return 0


cdef int choose_zone(Options* options, object through, tuple errors) except -1:
    if through is not None or errors is not None:
        raise ValueError("method='zone' is decided by the extreme points: drop through and sigmas")
    options.method = Method.ZONE
    return 0


cdef tuple NAMED_METHODS = ("orthogonal", "ols", "zone")  # sigmas choose the others
# Passed in place of a method's name for Theil-Sen, HC3 and HAC, which have settings of their own.
Inference = namedtuple("Inference", "name lags confidence quantile")
Inference.__repr__ = lambda self: repr(self.name)  # as error messages should show it
cdef dict INFERENCES = {"theil-sen": Method.THEIL_SEN, "hc3": Method.HC3, "hac": Method.HAC}
cdef list INFERRED = (  # their columns, in the order of the details
    "slope_error level_error pivot slope_low slope_high confidence kendall_z kendall_tau".split()
)


cdef class LineDescriptor(Descriptor):
    cdef uint64_t of_weights, of_direction, of_ranks

    def __init__(self):
        self.describe, self.derive = describe_line, derive_line
        super().__init__(
            "line",
            methods=("orthogonal", "ols", "deming", "york", "zone", "theil-sen", "ols", "ols"),
            columns={
                **{name: name for name in ("x", "y", "normal_x", "normal_y", "level")},
                "slope": f"detail_{<int>SLOPE}",
                "spread": f"detail_{<int>SPREAD}",
                "r_squared": f"detail_{<int>R_SQUARED}",
                **{name: f"detail_{<int>SLOPE_ERROR + k}" for k, name in enumerate(INFERRED)},
            },
            fields=line_fields(),
            estimates=("slope", "intercept", "angle"),
            causes={
                Status.ISOTROPIC: "the points are isotropic (equally spread in every direction), "
                "so no line fits better than another",
                Status.CONSTANT_X: "x is constant, so the line is vertical and y has no "
                'regression on x; use method="orthogonal"',
                Status.CONSTANT_Y: "y is constant and has no error, so every slope but zero fits "
                "alike; give sigma_y",
            },
        )
        self.twin_in_space = "Line3D"
        self.form_methods = 1 << Method.ZONE
        self.of_weights = self.column_bits(["weight", "variance"])
        self.of_direction = self.column_bits(["normal_x", "normal_y", "r_squared"])
        self.optional_columns = self.column_bits(INFERRED)
        self.of_ranks = self.column_bits(INFERRED[INFERRED.index("slope_low"):])

    cdef int choose(
        self, Options* options, object method, object through, tuple errors, bint is_cloud
    ) except -1:
        default_options(options)
        if method is not None and type(method) is Inference:
            name, options.lags, options.confidence, options.quantile = method
            options.method = INFERENCES[name]
        elif method is not None:
            options.method = find_method(method, NAMED_METHODS)
            if options.method > Method.OLS:
                return choose_zone(options, through, errors)
        elif not is_cloud:
            options.method = Method.OLS
        if through is not None:
            choose_through(options, through)
        return 0 if errors is None else choose_errors(options, method, errors)

    cdef uint64_t derivable(self, const Options* options, Extras extras) noexcept:
        if options.method >= Method.ZONE:
            return 0 if options.method < Method.HC3 else self.of_ranks
        if extras != UNWEIGHTED or options.robust:
            return self.optional_columns
        if options.method == Method.OLS and not options.has_through:
            return self.optional_columns | self.of_weights | self.of_direction
        return self.optional_columns | self.of_weights

    cdef RowFitter row_fitter(self, const Options* options, Extras extras) noexcept:
        cdef bint is_plain = extras == UNWEIGHTED and not (options.robust or options.has_through)
        if is_plain and options.method <= Method.OLS:
            return fit_line_rows
        return NULL

    cdef Shortcut shortcut(self, const Options* options, const Layout* layout):
        if self.row_fitter(options, layout.first.extras) != NULL:
            return stack_shortcut(options, layout)
        return None

    cdef int needs(self, const Fit* fit) noexcept:
        return 1 if fit.flags & CONSTRAINED else 2

    cdef int refuse(self, int status, const Points* points, const Fit* fit) except -1:
        if status == Status.IDENTICAL and fit.flags & CONSTRAINED:
            raise DegenerateError("the points are all identical to `through`, so they fix no line")
        return Descriptor.refuse(self, status, points, fit)


LINE = LineDescriptor()
