"""One immutable result, of any shape. It holds a Fit, and derives its fields when they are read."""

import numpy as np

cimport cython
cimport numpy as cnp
from libc.math cimport INFINITY
from libc.string cimport memcpy

from fastfit._core.data.conversion import real_values
from fastfit._core.results.flat import flat_columns
from fastfit._core.results.intervals import Intervals, student_quantile
from fastfit._core.results.scaling import checked_factor, scaled_columns, scaled_extras
from fastfit._core.results.stored import VERSION, upgrade_single

from fastfit._core.base.types cimport GIVEN_SIGMAS, SIGNIFICANT, TESTED, VOTED, Fit, Points
from fastfit._core.data.inputs cimport view_cloud, view_points
from fastfit._core.data.origins cimport choose_origin, may_be_long
from fastfit._core.shapes.descriptor cimport Shape
from fastfit._core.shapes.fields cimport Field
from fastfit._core.solve.residuals cimport Band, write_residuals
from fastfit._kernels.point_table cimport PLANE, SPACE

cnp.import_array()

FLAGS = {"given_sigmas": GIVEN_SIGMAS, "significant": SIGNIFICANT}
cdef dict INTERVALS = {}  # for each descriptor: (field, its error, each component's name)


cdef list intervals_of(Descriptor descriptor):
    fields = {field.name: field for field in descriptor.fields}
    return [
        (
            fields[name],
            fields[f"{name}_stderr"],
            [f"{name}_{part}" for part in fields[name].components] or [name],
        )
        for name in descriptor.estimates
    ]


cdef int write_fit_residuals(
    const Shape* shape, const Points* given, Model model, double* out
) except -1 nogil:
    """Write each point's residual, keeping the digits of numbers too long for a double."""
    cdef Band band
    cdef double origin[SPACE]
    cdef Points points
    cdef int axis
    band.residuals, band.model, band.threshold = shape.residuals, model, 0
    if not may_be_long(given):
        return write_residuals(given, &band, out)
    points = given[0]
    points.omit = True  # which only the choice of an origin heeds
    if choose_origin(&points, origin):
        for axis in range(SPACE):
            origin[axis] = -origin[axis]
        shape.translate(&band.model, origin)
    return write_residuals(&points, &band, out)


cdef object broadcast_residuals(residuals, tuple coordinates):
    """Apply a function of flat coordinates to (array, mask) pairs that broadcast."""
    shape = np.broadcast_shapes(*[array.shape for array, _ in coordinates])
    flat = []
    for array, mask in coordinates:
        flat.append(np.broadcast_to(array, shape).reshape(-1))
        if mask is not None:
            flat.append(np.ma.array(flat.pop(), mask=np.broadcast_to(mask, shape).reshape(-1)))
    return residuals(*flat).reshape(shape)[()]


@cython.no_gc
cdef class Result(Fitted):
    """What the results of all shapes have in common."""

    def __init__(self):
        raise TypeError(f"a {type(self).__name__} comes from a fit, and cannot be made directly")

    def _extra(self, str name):
        return None if self.extras is None else self.extras.get(name)

    @property
    def n(self):
        """The number of points used."""
        return self.fit.n

    cdef Py_ssize_t count_dof(self) except -1:
        cdef const Shape* shape = &self.descriptor.shape
        cdef Py_ssize_t dof = self.fit.n * shape.codimension - shape.parameters
        cdef int flag, held
        for flag, held in self.descriptor.held.items():
            dof += held if self.fit.flags & flag else 0
        return max(dof, 0)

    @property
    def dof(self):
        """The degrees of freedom: points used less parameters fitted."""
        return self.count_dof()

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

    @property
    def _votes(self):
        return self.fit.votes if self.fit.flags & VOTED else None

    def residuals(self, x, y=None):
        """Return the signed residuals of points, given as to the fit or as arrays that broadcast.

        They are vertical for "ols", and otherwise true distances: positive along a `normal`, and
        outside a closed shape. A masked point's is NaN.
        """
        cdef Points points
        cdef int dimension = self.descriptor.shape.dimension
        if y is not None and dimension != PLANE:
            raise ValueError("points in space come as one array of shape (n, 3), without y")
        if y is not None and not np.ndim(x) == np.ndim(y) == 1:
            return broadcast_residuals(self.residuals, (real_values(x, "x"), real_values(y, "y")))
        if y is None:
            _alive = view_cloud(x, dimension, dimension, &points)
        else:
            _alive = view_points(x, y, &points)
        out = np.empty(points.count)
        write_fit_residuals(
            &self.descriptor.shape, &points, self.fit.model, <double*>cnp.PyArray_DATA(out)
        )
        return out

    def confidence_interval(self, level=0.95):
        """Return the (low, high) of each parameter, by name.

        Errors scaled by the residuals use Student's t; errors from given sigmas use the normal.
        """
        cdef double dof = INFINITY if self.fit.flags & GIVEN_SIGMAS else self.count_dof()
        cdef double quantile = student_quantile(float(level), dof)
        cdef cnp.npy_intp two = 2
        cdef double values[3]
        cdef double errors[3]
        cdef double* ends
        cdef Field field, error
        cdef list names
        cdef int k
        intervals = Intervals()
        for field, error, names in <list>INTERVALS[self.descriptor]:
            field.get(&self.fit, values)
            error.get(&self.fit, errors)
            for k in range(field.length):
                intervals[names[k]] = interval = cnp.PyArray_EMPTY(1, &two, cnp.NPY_DOUBLE, 0)
                ends = <double*>cnp.PyArray_DATA(interval)
                ends[0] = values[k] - errors[k] * quantile
                ends[1] = values[k] + errors[k] * quantile
        return intervals

    def to_dict(self):
        """Return the fields as plain numbers, under the names of a data frame's columns."""
        columns = flat_columns(self, self.extras or {})
        return {name: values.item() for name, values in columns.items()}

    def scaled(self, factor):
        """Return the result in another unit: every point, length and error times `factor`."""
        kind, factor = type(self), checked_factor(factor)
        columns = scaled_columns(kind, self._columns(), factor, self.fit.flags & GIVEN_SIGMAS)
        extras = self.extras and scaled_extras(kind, self.extras, factor)
        return restore(VERSION, kind, self.method, columns, self.flags, extras)

    def _columns(self):
        record = np.frombuffer((<char*>&self.fit)[:sizeof(Fit)], self.descriptor.record)
        return dict(zip(record.dtype.names, record.item()))

    def __reduce__(self):
        return restore, (VERSION, type(self), self.method, self._columns(), self.flags, self.extras)

    def __eq__(self, other):
        if type(other) is not type(self):
            return NotImplemented
        return identity(self) == identity(other) and np.array_equal(self.flags, other.inliers)

    def __hash__(self):
        return hash(identity(self))

    def _describe(self):
        def shown(value):
            return f"({', '.join(map(shown, value))})" if np.ndim(value) else f"{value:.6g}"

        return ", ".join([f"{name}={shown(getattr(self, name))}" for name in self._shown])

    def __repr__(self):
        used = f"{self.n}" if self.flags is None else f"{self.n} of {len(self.flags)}"
        return (
            f"{type(self).__name__}({self._describe()}, "
            f"rms={self.rms:.3g}, n={used}, method={self.method!r})"
        )


def result_of(Descriptor descriptor not None, /):
    """Return the decorator that makes a class this shape's result, and gives it the fields."""

    def register(kind):
        descriptor.result = kind
        kind._descriptor, kind.__module__ = descriptor, "fastfit"
        INTERVALS[descriptor] = intervals_of(descriptor)
        for field in descriptor.fields:
            setattr(kind, field.name, field)
        return kind

    return register


cdef tuple identity(Result result):
    """Return what makes results equal, in a form where NaN equals NaN."""
    return result.method, repr(result._columns())


def restore(version, *state):
    """Make a result from what a pickle holds."""
    kind, method, columns, inliers, extras = upgrade_single(version, *state)
    cdef Result result = new_result(kind._descriptor, method)
    record = np.zeros((), result.descriptor.record)
    for name, value in columns.items():
        record[name] = value
    memcpy(&result.fit, cnp.PyArray_DATA(record), sizeof(Fit))
    if inliers is not None:
        inliers.flags.writeable = False
    result.flags, result.extras = inliers, extras
    return result
