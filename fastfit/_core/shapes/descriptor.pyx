"""The half of a shape's descriptor that needs Python: its options, columns, fields and errors."""

from importlib import import_module

from fastfit._core.base.errors import ConvergenceError, DegenerateError
from fastfit._core.shapes.columns import record_of

from fastfit._core.base.arguments cimport find_method
from fastfit._core.base.types cimport CONSTRAINED, Status, default_options
from fastfit._core.data.faults cimport raise_fault
from fastfit._core.shapes.fields cimport Field
from fastfit._kernels.point_table cimport UNWEIGHTED

cdef dict COMMON_CAUSES = {
    Status.IDENTICAL: "the points are all identical, so they fix no {shape}",
    Status.COLLINEAR: "the points are collinear, so they fix no {shape}",
    Status.NO_CONSENSUS: "too few points lie within the threshold of any {shape} to fix it",
    Status.OUT_OF_RANGE: "the {shape} of these points lies outside the range of float64",
}


cdef class Shortcut:
    cdef bint fit_rows(self, const Columns* out, Py_ssize_t row, Py_ssize_t count) noexcept nogil:
        return True


cdef class Descriptor:
    """Each shape's folder has a subclass, which sets `describe` before it calls this.

    `columns` names the members of a Fit that are the shape's own, as pickles store them.
    `estimates` are the fields that have standard errors, and `causes` explains each Status.
    """

    def __init__(self, name, methods, columns, fields, estimates, causes):
        cdef Options options
        cdef Field field
        self.name, self.methods, self.estimates = name, methods, estimates
        self.fields = tuple(fields)
        self.causes = COMMON_CAUSES | causes
        self.held = {CONSTRAINED: 1}
        self.record = record_of(columns)
        self.column_count = len(self.record)
        for index, (kind, offset) in enumerate(self.record.fields.values()):
            self.members[index] = Member(offset, kind.itemsize)
        self.vote_column = self.column_bits(["votes"])
        self.robust_columns = self.column_bits(["votes", "threshold"])
        for field in self.fields:
            field.find_inputs(self.record.names)
        default_options(&options)
        self.describe(&options, UNWEIGHTED, &self.shape)

    @property
    def dimension(self):
        return self.shape.dimension

    @property
    def parameters(self):
        return self.shape.parameters

    @property
    def codimension(self):
        return self.shape.codimension

    @property
    def is_closed(self):
        return self.shape.is_closed

    cdef int choose(
        self, Options* options, object method, object constraint, tuple errors, bint is_cloud
    ) except -1:
        """Start the options. `is_cloud` is true for one array of points, and false for x and y."""
        default_options(options)
        options.method = find_method(method, self.methods)
        return 0

    cdef uint64_t derivable(self, const Options* options, Extras extras) noexcept:
        """Return the columns that a batch need not store, since `derive` gives them."""
        return 0

    cdef RowFitter row_fitter(self, const Options* options, Extras extras) noexcept:
        """Return what fits a whole RUN of short groups at once, or NULL."""
        return NULL

    cdef Shortcut shortcut(self, const Options* options, const Layout* layout):
        """Return what fits all these groups in parts, if they have enough in common; or None."""
        return None

    cpdef Descriptor in_space(self):
        """Return this shape's descriptor for points in space, which is loaded only if needed."""
        if self.twin_in_space is None:
            return self
        if self.twin is None:
            self.twin = getattr(import_module("fastfit"), self.twin_in_space)._descriptor
        return self.twin

    cdef uint64_t column_bits(self, names) except? 0:
        return sum([1 << self.record.names.index(name) for name in names])

    cdef int needs(self, const Fit* fit) noexcept:
        """Return the fewest points that the fit could have been made from."""
        return self.shape.sample_size

    cdef int refuse(self, int status, const Points* points, const Fit* fit) except -1:
        """Raise the exception that names a status's cause. `points` may be NULL."""
        if status == Status.BAD_VALUE:
            raise_fault(points, "")
        if status == Status.NOT_CONVERGED:
            raise ConvergenceError(f"the {self.name} fit did not converge")
        if status not in (Status.NO_POINTS, Status.TOO_FEW):
            raise DegenerateError(self.causes[status].format(shape=self.name))
        found = f"only {fit.n}" if fit.n else "none"
        if points != NULL and points.count > fit.n:
            found = f"{found} of the {points.count} can be used; the others are left out"
        else:
            found = f"got {found}" if fit.n else "the input is empty"
        article = "an" if self.name[0] in "aeiou" else "a"
        raise DegenerateError(
            f"too few points: {article} {self.name} needs at least {self.needs(fit)}, but {found}"
        )
