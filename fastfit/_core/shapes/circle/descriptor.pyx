"""The descriptor of a circle in the plane."""

from libc.float cimport DBL_EPSILON
from libc.math cimport M_PI, hypot, sqrt

from fastfit._core.shapes.columns import covariance_columns
from fastfit._core.solve.form_methods import FORM_METHODS

from fastfit._core.base.arguments cimport choose_radius
from fastfit._core.base.types cimport Fit, Status
from fastfit._core.data.points cimport kernels
from fastfit._core.shapes.circle.algebraic cimport circle_through
from fastfit._core.shapes.circle.fit cimport fit_circle, fit_circle_run
from fastfit._core.shapes.circle.form cimport fit_form_circle
from fastfit._core.shapes.circle.model cimport Method
from fastfit._core.shapes.descriptor cimport (
    FLAT_EXTENT,
    RADIUS_SLACK,
    BandLimits,
    Descriptor,
    Metric,
    Resolution,
    move_anchor,
)
from fastfit._core.shapes.fields cimport (
    anchor,
    length_error,
    matrix,
    number,
    residual_fields,
    vector,
    write_covariance,
)
from fastfit._core.shapes.line.descriptor cimport describe_line
from fastfit._kernels.point_table cimport PLANE, Block, Model, X, Y, planar

# A band wider than this share of the radius is closing into a disc, which any clump would fill.
cdef double WIDEST_RING = 0.4


cdef bint circle_on_chord(
    const double* x, const double* y, double radius, double side, Model* circle
) noexcept nogil:
    cdef double half_x = 0.5 * (x[1] - x[0])
    cdef double half_y = 0.5 * (y[1] - y[0])
    cdef double half = hypot(half_x, half_y)
    cdef double share = half / radius
    cdef double depth = side * sqrt(max(1 - share * share, 0.0)) / share
    circle[0] = planar(x[0] + half_x - depth * half_y, y[0] + half_y + depth * half_x, 0, 0, radius)
    return 0 < share <= RADIUS_SLACK


cdef bint circle_through_sample(
    const Block* block, const int* chosen, const Options* options, Model* circle
) noexcept nogil:
    cdef double x[3]
    cdef double y[3]
    cdef double radius, side
    cdef int i
    for i in range(2 if options.radius_low == options.radius_high else 3):
        x[i], y[i] = block.values[X][chosen[i]], block.values[Y][chosen[i]]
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
    # The arc within the scene is longest when the circle just fits, and then tends to a line's.
    cdef double length = min(M_PI * size, FLAT_EXTENT + (M_PI - FLAT_EXTENT) / (size * size))
    return BandLimits(rounding, grid.step, WIDEST_RING * circle.level, length)


cdef double radius_of(const Model* circle) noexcept nogil:
    return circle.level


cdef double circumference(const Model* circle) noexcept nogil:
    return 2 * M_PI * circle.level


cdef void describe_circle(const Options* options, Extras _extras, Shape* shape) noexcept nogil:
    shape.dimension, shape.codimension = PLANE, 1
    shape.parameters = shape.sample_size = 2 if options.radius_low == options.radius_high else 3
    shape.metric = Metric.DISTANCE
    shape.is_closed = shape.has_drafts = True
    shape.simpler = describe_line
    shape.fit, shape.fit_run, shape.cost = fit_circle, fit_circle_run, 8
    if options.method >= Method.ZONE:
        shape.fit, shape.fit_run, shape.cost = fit_form_circle, NULL, 20
    shape.through_sample = circle_through_sample
    shape.residuals = kernels.circle_residuals
    shape.rough_residuals = kernels.rough_circle_residuals
    shape.places = kernels.circle_places
    shape.size, shape.length = radius_of, circumference
    shape.band_limits = circle_limits
    shape.translate = move_anchor


cdef void radius(const Fit* fit, double* out) noexcept nogil:
    out[0] = fit.model.level


cdef void center_stderr(const Fit* fit, double* out) noexcept nogil:
    out[0], out[1] = length_error(fit, 3, 0), length_error(fit, 3, 1)


cdef void radius_stderr(const Fit* fit, double* out) noexcept nogil:
    out[0] = length_error(fit, 3, 2)


cdef void covariance(const Fit* fit, double* out) noexcept nogil:
    write_covariance(fit, 3, 3, out)


cdef list circle_fields():
    return [
        vector("center", anchor, "xy", "The centre (x, y).").copying(("x", "y")),
        number("radius", radius, "The radius.").copying(("radius",)),
        *residual_fields(),
        vector("center_stderr", center_stderr, "xy", "The standard errors of the centre."),
        number(
            "radius_stderr", radius_stderr,
            "The standard error of the radius; zero if it was fixed.",
        ),
        matrix("covariance", covariance, 3, "The covariance of (x, y, radius)."),
    ]


cdef class CircleDescriptor(Descriptor):
    def __init__(self):
        self.describe, self.twin_in_space = describe_circle, "Circle3D"
        super().__init__(
            "circle",
            methods=("geometric", "hyper", "taubin", "pratt", "kasa", *FORM_METHODS),
            columns={"x": "x", "y": "y", "radius": "level"}
            | covariance_columns("x", "y", "radius"),
            fields=circle_fields(),
            estimates=("center", "radius"),
            causes={
                Status.UNBOUNDED: "a straight line fits these points better than any circle",
                Status.NOT_SURROUNDED: "the points do not go more than half way round any hole, so "
                "they have no inscribed circle; method='zone' suits an arc",
                Status.NO_HOLE: "the points leave no clear hole in their middle, so hundreds of "
                "centres do about equally well; keep only the points of the outline",
            },
        )
        self.form_methods = sum([1 << self.methods.index(name) for name in FORM_METHODS])

    cdef int choose(
        self, Options* options, object method, object radius, tuple errors, bint is_cloud
    ) except -1:
        Descriptor.choose(self, options, method, radius, errors, is_cloud)
        if radius is not None and options.method != Method.GEOMETRIC:
            raise ValueError(f"radius needs method='geometric': {method!r} cannot constrain it")
        return choose_radius(options, radius)


CIRCLE = CircleDescriptor()
