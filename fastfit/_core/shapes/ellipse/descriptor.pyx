"""The descriptor of an ellipse."""

from libc.float cimport DBL_EPSILON
from libc.math cimport M_PI, atan2, sqrt

from fastfit._core.shapes.columns import covariance_columns

from fastfit._core.base.symmetric cimport entry
from fastfit._core.base.types cimport Fit, Options, Status
from fastfit._core.shapes.circle.descriptor cimport circle_limits, describe_circle
from fastfit._core.shapes.descriptor cimport (
    BandLimits,
    Descriptor,
    Metric,
    Resolution,
    Shape,
    move_anchor,
)
from fastfit._core.shapes.ellipse.conics cimport ellipse_through
from fastfit._core.shapes.ellipse.fit cimport fit_ellipse, kernels
from fastfit._core.shapes.fields cimport (
    anchor,
    length_error,
    matrix,
    number,
    residual_fields,
    vector,
    write_covariance,
)
from fastfit._kernels.ellipse_table cimport TERMS, mean_radius
from fastfit._kernels.point_table cimport PLANE, Block, Extras, Model, X, Y

# The least ratio of a sample's axes. Five noisy points of a line give a thinner one, and a real
# ellipse that thin is still reached by refitting a rounder sample.
cdef double THINNEST_SAMPLE = 0.02


cdef bint ellipse_through_sample(
    const Block* block, const int* chosen, const Options* _options, Model* ellipse
) noexcept nogil:
    cdef double x[TERMS]
    cdef double y[TERMS]
    cdef int i, j
    for i in range(TERMS):
        x[i], y[i] = block.values[X][chosen[i]], block.values[Y][chosen[i]]
        for j in range(i):
            if x[j] == x[i] and y[j] == y[i]:
                return False
    return ellipse_through(x, y, ellipse) and ellipse.minor > THINNEST_SAMPLE * ellipse.level


cdef double minor_axis(const Model* ellipse) noexcept nogil:
    return ellipse.minor


cdef double perimeter(const Model* ellipse) noexcept nogil:
    return 2 * M_PI * mean_radius(ellipse)


cdef BandLimits ellipse_limits(
    const Model* ellipse, const Resolution* grid, double reach
) noexcept nogil:
    """Take the limits of a circle of equal perimeter, but let the minor axis bound the width.

    A long, narrow ellipse crosses the scene twice, and so is as long there as any circle can be.
    """
    cdef Model circle = ellipse[0]
    cdef BandLimits limits
    circle.level = min(mean_radius(ellipse), max(ellipse.minor, reach))
    limits = circle_limits(&circle, grid, reach)
    limits.widest *= ellipse.minor / circle.level
    limits.rounding += 64 * DBL_EPSILON * ellipse.level  # of the search for the nearest point
    return limits


cdef void describe_ellipse(const Options* _options, Extras _extras, Shape* shape) noexcept nogil:
    shape.dimension, shape.codimension = PLANE, 1
    shape.parameters = shape.sample_size = TERMS
    shape.metric = Metric.DISTANCE
    shape.is_closed = shape.has_drafts = True
    shape.simpler = describe_circle
    shape.fit, shape.fit_run, shape.cost = fit_ellipse, NULL, 30
    shape.through_sample = ellipse_through_sample
    shape.residuals = kernels.residuals
    shape.rough_residuals = kernels.rough_residuals
    shape.places = kernels.places
    shape.size, shape.length = minor_axis, perimeter
    shape.band_limits = ellipse_limits
    shape.translate = move_anchor


cdef void axes(const Fit* fit, double* out) noexcept nogil:
    out[0], out[1] = fit.model.level, fit.model.minor


cdef void angle(const Fit* fit, double* out) noexcept nogil:
    out[0] = atan2(fit.model.normal_y, fit.model.normal_x)


cdef void center_stderr(const Fit* fit, double* out) noexcept nogil:
    out[0], out[1] = length_error(fit, TERMS, 0), length_error(fit, TERMS, 1)


cdef void axes_stderr(const Fit* fit, double* out) noexcept nogil:
    out[0], out[1] = length_error(fit, TERMS, 2), length_error(fit, TERMS, 3)


cdef void angle_stderr(const Fit* fit, double* out) noexcept nogil:
    out[0] = sqrt(fit.variance * fit.details[entry(TERMS, 4, 4)])


cdef void covariance(const Fit* fit, double* out) noexcept nogil:
    write_covariance(fit, TERMS, 4, out)


cdef list ellipse_fields():
    both = "major", "minor"
    return [
        vector("center", anchor, "xy", "The centre (x, y).").copying(("x", "y")),
        vector("axes", axes, both, "The semi-axes, longer first.").copying(both),
        number("angle", angle, "Of the longer axis: radians from the x axis, in (-pi/2, pi/2]."),
        *residual_fields(),
        vector("center_stderr", center_stderr, "xy", "The standard errors of the centre."),
        vector("axes_stderr", axes_stderr, both, "The standard errors of the semi-axes."),
        number("angle_stderr", angle_stderr, "The standard error of the angle."),
        matrix("covariance", covariance, TERMS, "The covariance of (x, y, a, b, angle)."),
    ]


cdef class EllipseDescriptor(Descriptor):
    def __init__(self):
        self.describe = describe_ellipse
        super().__init__(
            "ellipse",
            methods=("geometric", "taubin", "direct"),
            columns={
                "x": "x", "y": "y", "major": "level", "minor": "minor",
                "direction_x": "normal_x", "direction_y": "normal_y",
                **covariance_columns("x", "y", "major", "minor", "angle"),
            },
            fields=ellipse_fields(),
            estimates=("center", "axes", "angle"),
            causes={
                Status.COLLINEAR: "the points are collinear, to within their noise, so they fix no "
                "ellipse",
                Status.ISOTROPIC: "many ellipses fit these points equally well: one needs five "
                "distinct points, with no four on a line",
                Status.UNBOUNDED: "a parabola or a hyperbola fits these points as well as any "
                "ellipse; the arc may be too short for its noise",
            },
        )


ELLIPSE = EllipseDescriptor()
