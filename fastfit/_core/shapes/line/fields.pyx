"""A line's fields, and its y at any x."""

cimport numpy as cnp
from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, M_PI, NAN, atan2, fabs, hypot, nextafter, sqrt

from fastfit._core.base.errors import DegenerateError
from fastfit._core.data.origins import less_origin

from fastfit._core.base.types cimport CONSTRAINED, GIVEN_SIGMAS, VERTICAL_RESIDUALS, Fit
from fastfit._core.data.conversion cimport contiguous_floats
from fastfit._core.data.origins cimport LONG
from fastfit._core.data.points cimport kernels
from fastfit._core.shapes.columns cimport Stored, stored_at
from fastfit._core.shapes.descriptor cimport move_flat
from fastfit._core.shapes.fields cimport (
    Fitted,
    anchor,
    grown,
    matrix,
    number,
    residual_fields,
    vector,
)
from fastfit._core.shapes.line.model cimport (
    CONFIDENCE,
    DATES,
    DURATIONS,
    KENDALL_TAU,
    KENDALL_Z,
    LEVEL_ERROR,
    OWN_ERRORS,
    PIVOT,
    RANKED,
    R_SQUARED,
    SLOPE,
    SLOPE_ERROR,
    SLOPE_HIGH,
    SLOPE_LOW,
    SPREAD,
)
from fastfit._core.shapes.line.student cimport two_sided_p
from fastfit._kernels.point_table cimport Model

cnp.import_array()


cdef void slope(const Fit* fit, double* out) noexcept nogil:
    out[0] = fit.details[SLOPE]


cdef inline bint is_vertical(const Fit* fit) noexcept nogil:
    return fabs(fit.details[SLOPE]) == INFINITY


cdef inline double intercept_of(double x, double y, double slope, double rise) noexcept nogil:
    return NAN if fabs(slope) == INFINITY else (y - slope * x) + rise


cdef void intercept(const Fit* fit, double* out) noexcept nogil:
    cdef const Model* line = &fit.model
    out[0] = intercept_of(line.x, line.y, fit.details[SLOPE], line.level / line.normal_y)


cdef void intercepts(
    const Stored* columns, int _length, Py_ssize_t count, double* out
) noexcept nogil:
    cdef Stored x = columns[0], y = columns[1], slopes = columns[2]
    cdef Stored levels = columns[3], normal_y = columns[4]
    cdef double at, rise
    cdef Py_ssize_t row
    if count and x.stride == levels.stride == 0 and normal_y.data == NULL:  # y on one shared x
        at, rise = stored_at(x, 0), stored_at(levels, 0)
        for row in range(count):  # apart, so that the compiler vectorises it
            out[row] = ((<double*>y.data)[row] - (<double*>slopes.data)[row] * at) + rise
        return
    for row in range(count):
        rise = stored_at(levels, row)
        if normal_y.data != NULL:  # y on x does not store it, for it is 1
            rise /= stored_at(normal_y, row)
        out[row] = intercept_of(stored_at(x, row), stored_at(y, row), stored_at(slopes, row), rise)


cdef inline double normal_length(const Fit* fit) noexcept nogil:
    cdef double steepness = fabs(fit.model.normal_x)
    if not fit.flags & VERTICAL_RESIDUALS:
        return 1
    return sqrt(1 + steepness * steepness) if steepness < 1 / DBL_EPSILON else steepness


cdef void normal(const Fit* fit, double* out) noexcept nogil:
    cdef double length = normal_length(fit)
    out[0] = fit.model.normal_x / length + 0.0
    out[1] = fit.model.normal_y / length + 0.0


cdef void direction(const Fit* fit, double* out) noexcept nogil:
    normal(fit, out)
    out[0], out[1] = out[1], 0.0 - out[0]


cdef void angle(const Fit* fit, double* out) noexcept nogil:
    out[0] = atan2(0.0 - fit.model.normal_x, fit.model.normal_y)
    if out[0] <= -M_PI / 2:  # falling too steeply to tell from the end of the range
        out[0] = nextafter(-M_PI / 2, 0)


cdef void r_squared(const Fit* fit, double* out) noexcept nogil:
    out[0] = fit.details[R_SQUARED]


cdef inline double turn_error(const Fit* fit) noexcept nogil:
    """Return the standard error of the slope for y on x, and else of the angle."""
    if fit.flags & OWN_ERRORS:
        return fit.details[SLOPE_ERROR]
    return grown(sqrt(fit.variance / fit.details[SPREAD]), fit.scale.y - fit.scale.x)


cdef void angle_stderr(const Fit* fit, double* out) noexcept nogil:
    cdef double length = normal_length(fit)
    out[0] = turn_error(fit) / length / length


cdef void slope_stderr(const Fit* fit, double* out) noexcept nogil:
    cdef double secant = 1 / fit.model.normal_y
    out[0] = NAN if is_vertical(fit) else turn_error(fit) * secant * secant


cdef inline double pivot(const Fit* fit) noexcept nogil:
    """Return how far from the line's point, along x, its y is independent of its slope."""
    return fit.details[PIVOT] if fit.flags & OWN_ERRORS else 0


cdef inline double level_error(const Fit* fit) noexcept nogil:
    """Return the standard error of y at the pivot."""
    if fit.flags & OWN_ERRORS:
        return fit.details[LEVEL_ERROR]
    if fit.flags & CONSTRAINED:
        return 0
    return grown(sqrt(fit.variance / fit.weight), fit.scale.y) / fit.model.normal_y


cdef void intercept_stderr(const Fit* fit, double* out) noexcept nogil:
    slope_stderr(fit, out)
    if out[0] == out[0]:
        out[0] = hypot(level_error(fit), (fit.model.x + pivot(fit)) * out[0])


cdef void line_covariance(const Fit* fit, double* out) noexcept nogil:
    slope_stderr(fit, &out[0])
    intercept_stderr(fit, &out[3])
    out[1] = out[2] = (0.0 - (fit.model.x + pivot(fit)) * out[0]) * out[0]
    out[0] *= out[0]
    out[3] *= out[3]


cdef inline double freedom(const Fit* fit) noexcept nogil:
    """Return the degrees of freedom of the errors."""
    return INFINITY if fit.flags & GIVEN_SIGMAS else fit.n - (1 if fit.flags & CONSTRAINED else 2)


cdef void p_value(const Fit* fit, double* out) noexcept nogil:
    cdef double shared = fit.details[R_SQUARED], error
    if fit.flags & RANKED:
        out[0] = two_sided_p(fit.details[KENDALL_Z], INFINITY)
    elif fit.flags & (VERTICAL_RESIDUALS | GIVEN_SIGMAS | CONSTRAINED):
        slope_stderr(fit, &error)
        out[0] = two_sided_p(
            0 if fit.details[SLOPE] == error == 0 else fit.details[SLOPE] / error, freedom(fit)
        )
    else:  # an orthogonal line can be steep with no trend, so test the correlation instead
        out[0] = two_sided_p(sqrt(freedom(fit) * shared / (1 - shared)), freedom(fit))


cdef void band(const Fit* fit, double* out) noexcept nogil:
    cdef double noise = grown(sqrt(fit.squares / freedom(fit)), fit.scale.y) / fit.model.normal_y
    out[0], out[1] = pivot(fit), level_error(fit)
    out[2] = 1 if fit.flags & GIVEN_SIGMAS else noise * 2 ** (0.5 * fit.scale.weight)
    out[3] = fit.status == 0 and (fit.flags & GIVEN_SIGMAS != 0 or fit.weight != fit.n)
    out[4] = freedom(fit)


cdef void ranks(const Fit* fit, double* out) noexcept nogil:
    out[0], out[1] = fit.details[SLOPE_LOW], fit.details[SLOPE_HIGH]
    out[2], out[3] = fit.details[CONFIDENCE], fit.details[KENDALL_TAU]


# Private fields, from which _regression.py makes its intervals.
BAND = vector("band", band, ("pivot", "error there", "noise", "is weighted", "dof"), "")
RANKS = vector("ranks", ranks, ("low", "high", "confidence", "tau"), "")
TIME_FLAGS = {"M": DATES, "m": DURATIONS}  # by NumPy's letter for each kind


cdef list line_fields():
    return [
        number("slope", slope, "dy / dx; inf when vertical.").copying(("slope",)),
        number("intercept", intercept, "y at x = 0; NaN when vertical.").reading(
            intercepts, ("x", "y", "slope", "level", "normal_y")
        ),
        number("angle", angle, "Radians from the x axis, in (-pi/2, pi/2]."),
        vector(
            "point", anchor, "xy", "A point on the line: the weighted centroid, or `through`."
        ).copying(("x", "y")),
        vector("direction", direction, "xy", "The unit vector at `angle`."),
        vector("normal", normal, "xy", "`direction` turned a quarter turn anticlockwise."),
        *residual_fields(),
        number(
            "r_squared", r_squared, "The squared correlation of x and y; NaN if either is constant."
        ),
        number("p_value", p_value, "The chance of so steep a slope, if there is no trend."),
        number("slope_stderr", slope_stderr, "The standard error of the slope; NaN when vertical."),
        number(
            "intercept_stderr", intercept_stderr,
            "The standard error of the intercept; NaN when vertical.",
        ),
        number(
            "angle_stderr", angle_stderr,
            "The standard error of the angle, which holds for any line.",
        ),
        matrix(
            "covariance", line_covariance, 2,
            "The covariance of (slope, intercept); NaN when vertical.",
        ),
    ]


def flags_of(Fitted fitted not None, /):
    return fitted.fit.flags


def set_in_time(Fitted line not None, double origin, str kind, /):
    """Finish a line that was fitted to the seconds after an origin."""
    cdef double[3] offset = [origin, 0, 0]
    move_flat(&line.fit.model, offset)
    line.fit.flags |= <int>TIME_FLAGS[kind]


def predict(Fitted fitted not None, x, bint is_from_point, /):
    cdef Model line = fitted.fit.model
    if is_vertical(&fitted.fit):
        raise DegenerateError(f"the line is vertical, at x = {line.x}: it has no y")
    if is_from_point:
        line.x = 0
    elif fabs(line.x) >= LONG:
        x, line.x = less_origin(x, line.x, "x"), 0
    values = contiguous_floats(x, "x")
    line.level /= line.normal_y
    line.normal_x = -fitted.fit.details[SLOPE]
    y = cnp.PyArray_EMPTY(cnp.PyArray_NDIM(values), cnp.PyArray_DIMS(values), cnp.NPY_DOUBLE, 0)
    kernels.predict(
        <const double*>cnp.PyArray_DATA(values), cnp.PyArray_SIZE(values), &line,
        <double*>cnp.PyArray_DATA(y),
    )
    return y if cnp.PyArray_NDIM(values) else y[()]
