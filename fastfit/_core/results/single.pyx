"""Line and Circle: immutable results that hold a Fit and derive their fields when read."""

import numpy as np

cimport cython
cimport numpy as cnp
from libc.math cimport INFINITY, fabs
from libc.string cimport memcpy

from fastfit._core.results import fields
from fastfit._core.base.errors import DegenerateError
from fastfit._core.data.conversion import float_values
from fastfit._core.results.intervals import confidence_intervals
from fastfit._core.results.stored import VERSION, check_version

from fastfit._core.base.types cimport (
    CONSTRAINED,
    GIVEN_SIGMAS,
    SIGNIFICANT,
    SLOPE,
    TESTED,
    VOTED,
    Method,
    Points,
)
from fastfit._core.data.conversion cimport contiguous_floats
from fastfit._core.data.inputs cimport view_points
from fastfit._core.data.points cimport kernels
from fastfit._core.drivers.options cimport METHOD_NAMES
from fastfit._core.results.fields cimport Field
from fastfit._core.solve.residuals cimport Band, write_residuals
from fastfit._kernels.point_table cimport Model

cnp.import_array()

cdef dict LINE_FIELDS = fields.LINE_FIELDS
cdef dict CIRCLE_FIELDS = fields.CIRCLE_FIELDS
FLAGS = {
    "constrained": CONSTRAINED,
    "given_sigmas": GIVEN_SIGMAS,
    "tested": TESTED,
    "significant": SIGNIFICANT,
    "voted": VOTED,
}


@cython.no_gc
@cython.freelist(8)
cdef class Result:
    """What lines and circles have in common."""

    def __init__(self):
        raise TypeError(f"a {type(self).__name__} comes from a fit, and cannot be made directly")

    cdef object extra(self, str name):
        return None if self.extras is None else self.extras.get(name)

    @property
    def method(self):
        """The name of the method that gave this result."""
        return METHOD_NAMES[self.fit.method]

    @property
    def n(self):
        """The number of points used."""
        return self.fit.n

    @property
    def dof(self):
        """The degrees of freedom: points used less parameters fitted."""
        cdef int unknowns = 2 + isinstance(self, Circle) - (self.fit.flags & CONSTRAINED != 0)
        return max(self.fit.n - unknowns, 0)

    @property
    def rms(self):
        """sqrt(sum(w r^2) / sum(w)) over the points used."""
        return (<Field>LINE_FIELDS["rms"]).read(&self.fit)

    @property
    def chi2(self):
        """sum(w r^2) over the points used."""
        return (<Field>LINE_FIELDS["chi2"]).read(&self.fit)

    @property
    def inliers(self):
        """A read-only flag for each input point; None unless robust, trimmed or voted."""
        return self.flags

    @property
    def threshold(self):
        """The largest residual of an inlier; None unless robust, trimmed or voted."""
        return self.fit.threshold or None

    @property
    def significant(self):
        """Whether the shape stands out from chance; None unless robust or voted."""
        return self.fit.flags & SIGNIFICANT != 0 if self.fit.flags & TESTED else None

    def residuals(self, x, y=None):
        """Return the signed residuals of points, given as to the fit or as arrays that broadcast.

        They are vertical for "ols" and perpendicular otherwise: positive along a line's `normal`,
        and outside a circle. A masked point's is NaN.
        """
        cdef Band band = Band(kernels.line_residuals, self.fit.model, 0)
        cdef Points points
        if y is not None and not np.ndim(x) == np.ndim(y) == 1:
            x, y = np.broadcast_arrays(float_values(x, "x"), float_values(y, "y"))
            return self.residuals(x.reshape(-1), y.reshape(-1)).reshape(x.shape)[()]
        if isinstance(self, Circle):
            band.residuals = kernels.circle_residuals
        _alive = view_points(x, y, &points)
        out = np.empty(points.count)
        write_residuals(&points, &band, <double*>cnp.PyArray_DATA(out))
        return out

    def confidence_interval(self, level=0.95):
        """Return the (low, high) of each parameter, by name.

        Errors scaled by the residuals use Student's t; errors from given sigmas use the normal.
        """
        dof = INFINITY if self.fit.flags & GIVEN_SIGMAS else self.dof
        return confidence_intervals(self, level, dof)

    def _record(self):
        return np.frombuffer((<char*>&self.fit)[:sizeof(Fit)], fields.RECORD).reshape(())

    def __reduce__(self):
        return restore, (VERSION, self._record(), self.flags, self.extras)

    def __eq__(self, other):
        if type(other) is not type(self):
            return NotImplemented
        return (
            self._record().tobytes() == other._record().tobytes()
            and np.array_equal(self.flags, other.inliers)
        )

    def __hash__(self):
        return hash(self._record().tobytes())

    def __repr__(self):
        used = f"{self.n}" if self.flags is None else f"{self.n} of {len(self.flags)}"
        return (
            f"{type(self).__name__}({self._describe()}, "
            f"rms={self.rms:.3g}, n={used}, method={self.method!r})"
        )


@cython.final
@cython.no_gc
cdef class Line(Result):
    """A fitted line."""

    @property
    def slope(self):
        """dy / dx; inf when vertical."""
        return (<Field>LINE_FIELDS["slope"]).read(&self.fit)

    @property
    def intercept(self):
        """y at x = 0; NaN when vertical."""
        return (<Field>LINE_FIELDS["intercept"]).read(&self.fit)

    @property
    def angle(self):
        """Radians from the x axis, in (-pi/2, pi/2]."""
        return (<Field>LINE_FIELDS["angle"]).read(&self.fit)

    @property
    def point(self):
        """A point on the line: the weighted centroid, or `through`."""
        return (<Field>LINE_FIELDS["point"]).read(&self.fit)

    @property
    def direction(self):
        """The unit vector at `angle`."""
        return (<Field>LINE_FIELDS["direction"]).read(&self.fit)

    @property
    def normal(self):
        """`direction` turned a quarter turn anticlockwise."""
        return (<Field>LINE_FIELDS["normal"]).read(&self.fit)

    @property
    def r_squared(self):
        """The squared correlation of x and y; NaN if either is constant."""
        return (<Field>LINE_FIELDS["r_squared"]).read(&self.fit)

    @property
    def slope_stderr(self):
        """The standard error of the slope; NaN when vertical."""
        return (<Field>LINE_FIELDS["slope_stderr"]).read(&self.fit)

    @property
    def intercept_stderr(self):
        """The standard error of the intercept; NaN when vertical."""
        return (<Field>LINE_FIELDS["intercept_stderr"]).read(&self.fit)

    @property
    def angle_stderr(self):
        """The standard error of the angle, which holds for any line."""
        return (<Field>LINE_FIELDS["angle_stderr"]).read(&self.fit)

    @property
    def covariance(self):
        """The covariance of (slope, intercept); NaN when vertical."""
        return (<Field>LINE_FIELDS["covariance"]).read(&self.fit)

    @property
    def endpoints(self):
        """The two ends of a segment from `find_lines`, as rows; None otherwise."""
        return self.extra("endpoints")

    def predict(self, x):
        """Return the line's y at x."""
        cdef Model line = self.fit.model
        if fabs(self.fit.details[SLOPE]) == INFINITY:
            raise DegenerateError(f"the line is vertical, at x = {self.fit.model.x}: it has no y")
        values = contiguous_floats(x, "x")
        line.level /= line.normal_y
        line.normal_x = -self.fit.details[SLOPE]
        y = cnp.PyArray_EMPTY(cnp.PyArray_NDIM(values), cnp.PyArray_DIMS(values), cnp.NPY_DOUBLE, 0)
        kernels.predict(
            <const double*>cnp.PyArray_DATA(values), cnp.PyArray_SIZE(values), &line,
            <double*>cnp.PyArray_DATA(y),
        )
        return y if cnp.PyArray_NDIM(values) else y[()]

    def _describe(self):
        if fabs(self.fit.details[SLOPE]) == INFINITY:
            return f"vertical, x={self.fit.model.x:.6g}"
        return f"slope={self.slope:.6g}, intercept={self.intercept:.6g}"


@cython.final
@cython.no_gc
cdef class Circle(Result):
    """A fitted circle."""

    @property
    def center(self):
        """The centre (x, y)."""
        return (<Field>CIRCLE_FIELDS["center"]).read(&self.fit)

    @property
    def radius(self):
        """The radius."""
        return (<Field>CIRCLE_FIELDS["radius"]).read(&self.fit)

    @property
    def center_stderr(self):
        """The standard errors of the centre's x and y."""
        return (<Field>CIRCLE_FIELDS["center_stderr"]).read(&self.fit)

    @property
    def radius_stderr(self):
        """The standard error of the radius; zero if it was fixed."""
        return (<Field>CIRCLE_FIELDS["radius_stderr"]).read(&self.fit)

    @property
    def covariance(self):
        """The covariance of (x, y, radius)."""
        return (<Field>CIRCLE_FIELDS["covariance"]).read(&self.fit)

    @property
    def votes(self):
        """How many of `vote_circle`'s triples lie wholly on this circle; None otherwise."""
        return self.fit.votes if self.fit.flags & VOTED else None

    @property
    def coverage(self):
        """The share of the circumference that was seen, if found or detected; None otherwise."""
        return self.extra("coverage")

    @property
    def score(self):
        """How strongly an image supports a detected circle; None otherwise."""
        return self.extra("score")

    def _describe(self):
        return (
            f"center=({self.fit.model.x:.6g}, {self.fit.model.y:.6g}), radius={self.radius:.6g}"
        )


def restore(version, record, inliers, extras):
    """Make a result from its record. Pickles name this function, so it stays where it is."""
    check_version(version)
    cdef cnp.ndarray row = np.array(record, fields.RECORD).reshape(())
    cdef const Fit* fit = <const Fit*>cnp.PyArray_DATA(row)
    cdef Result result = (
        Circle.__new__(Circle) if fit.method >= Method.GEOMETRIC else Line.__new__(Line)
    )
    memcpy(&result.fit, fit, sizeof(Fit))
    if inliers is not None:
        inliers.flags.writeable = False
    result.flags = inliers
    result.extras = extras
    return result
