"""Derive each numeric field from a Fit, for one result or for an array of them."""

import numpy as np

cimport numpy as cnp
from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, M_PI, NAN, atan2, fabs, hypot, ldexp, nextafter, sqrt

from fastfit._core.base.prefetch cimport prefetch_fits
from fastfit._core.base.types cimport CONSTRAINED, R_SQUARED, SLOPE, SPREAD, Method

cnp.import_array()

# A Fit as NumPy sees it. Pickles store these fields by name.
RECORD = np.dtype([
    *[(name, "f8") for name in ("x", "y", "normal_x", "normal_y", "level")],
    ("n", "i8"),
    *[(name, "f8") for name in ("weight", "squares", "variance")],
    ("details", "f8", 6),
    ("threshold", "f8"),
    ("votes", "i4"),
    *[(name, "i2") for name in ("scale_x", "scale_y", "scale_weight", "method", "status", "flags")],
])
if RECORD.itemsize != sizeof(Fit):
    raise ImportError("RECORD does not match the Fit struct")


cdef class Field:
    """One derived field: an attribute of a result, and a column of an array of records."""

    cdef object read(self, const Fit* fit):
        cdef cnp.npy_intp sizes[2]
        cdef double value
        if self.axes == 0:
            self.get(fit, &value)
            return value
        sizes[0] = sizes[1] = self.length
        array = cnp.PyArray_EMPTY(self.axes, sizes, cnp.NPY_DOUBLE, 0)
        self.get(fit, <double*>cnp.PyArray_DATA(array))
        return array

    def column(self, records):
        """Return the field of every record."""
        cdef cnp.ndarray rows = np.asarray(records, RECORD, "C")
        cdef cnp.ndarray out = np.empty((<object>rows).shape + (self.length,) * self.axes)
        cdef const Fit* fits = <const Fit*>cnp.PyArray_DATA(rows)
        cdef double* values = <double*>cnp.PyArray_DATA(out)
        cdef int width = self.length * self.length if self.axes == 2 else self.length
        cdef Py_ssize_t row
        for row in range(cnp.PyArray_SIZE(rows)):
            prefetch_fits(&fits[row])
            self.get(&fits[row], values + row * width)
        return out


cdef Field field(Getter get, int axes=0, int length=1):
    cdef Field made = Field()
    made.get = get
    made.axes = axes
    made.length = length
    return made


cdef inline double grown(double value, int exponent) noexcept nogil:
    return ldexp(value, exponent) if exponent else value


cdef void point(const Fit* fit, double* out) noexcept nogil:
    out[0] = fit.model.x
    out[1] = fit.model.y


cdef void rms(const Fit* fit, double* out) noexcept nogil:
    out[0] = grown(sqrt(fit.squares / fit.weight), fit.scale.y)


cdef void chi2(const Fit* fit, double* out) noexcept nogil:
    out[0] = grown(fit.squares, 2 * fit.scale.y + fit.scale.weight)


cdef void slope(const Fit* fit, double* out) noexcept nogil:
    out[0] = fit.details[SLOPE]


cdef inline bint is_vertical(const Fit* fit) noexcept nogil:
    return fabs(fit.details[SLOPE]) == INFINITY


cdef void intercept(const Fit* fit, double* out) noexcept nogil:
    out[0] = (fit.model.y - fit.details[SLOPE] * fit.model.x) + fit.model.level / fit.model.normal_y
    if is_vertical(fit):
        out[0] = NAN


cdef inline double normal_length(const Fit* fit) noexcept nogil:
    cdef double steepness = fabs(fit.model.normal_x)
    if fit.method != Method.OLS:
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
    return grown(sqrt(fit.variance / fit.details[SPREAD]), fit.scale.y - fit.scale.x)


cdef void angle_stderr(const Fit* fit, double* out) noexcept nogil:
    cdef double length = normal_length(fit)
    out[0] = turn_error(fit) / length / length


cdef void slope_stderr(const Fit* fit, double* out) noexcept nogil:
    cdef double secant = 1 / fit.model.normal_y
    out[0] = NAN if is_vertical(fit) else turn_error(fit) * secant * secant


cdef void intercept_stderr(const Fit* fit, double* out) noexcept nogil:
    """The line's level at its point is independent of its slope."""
    cdef double level = 0
    if not fit.flags & CONSTRAINED:
        level = grown(sqrt(fit.variance / fit.weight), fit.scale.y) / fit.model.normal_y
    slope_stderr(fit, out)
    if out[0] == out[0]:
        out[0] = hypot(level, fit.model.x * out[0])


cdef void line_covariance(const Fit* fit, double* out) noexcept nogil:
    slope_stderr(fit, &out[0])
    intercept_stderr(fit, &out[3])
    out[1] = out[2] = (0.0 - fit.model.x * out[0]) * out[0]
    out[0] *= out[0]
    out[3] *= out[3]


cdef void radius(const Fit* fit, double* out) noexcept nogil:
    out[0] = fit.model.level


cdef void center_stderr(const Fit* fit, double* out) noexcept nogil:
    out[0] = grown(sqrt(fit.variance * fit.details[0]), fit.scale.y)
    out[1] = grown(sqrt(fit.variance * fit.details[3]), fit.scale.y)


cdef void radius_stderr(const Fit* fit, double* out) noexcept nogil:
    out[0] = grown(sqrt(fit.variance * fit.details[5]), fit.scale.y)


cdef void circle_covariance(const Fit* fit, double* out) noexcept nogil:
    cdef int stored = 0
    cdef int row, column
    for row in range(3):
        for column in range(row, 3):
            out[3 * row + column] = grown(fit.variance * fit.details[stored], 2 * fit.scale.y)
            out[3 * column + row] = out[3 * row + column]
            stored += 1


LINE_FIELDS = {
    "slope": field(slope),
    "intercept": field(intercept),
    "angle": field(angle),
    "point": field(point, 1, 2),
    "direction": field(direction, 1, 2),
    "normal": field(normal, 1, 2),
    "rms": field(rms),
    "chi2": field(chi2),
    "r_squared": field(r_squared),
    "slope_stderr": field(slope_stderr),
    "intercept_stderr": field(intercept_stderr),
    "angle_stderr": field(angle_stderr),
    "covariance": field(line_covariance, 2, 2),
}
CIRCLE_FIELDS = {
    "center": field(point, 1, 2),
    "radius": field(radius),
    "rms": field(rms),
    "chi2": field(chi2),
    "center_stderr": field(center_stderr, 1, 2),
    "radius_stderr": field(radius_stderr),
    "covariance": field(circle_covariance, 2, 3),
}
