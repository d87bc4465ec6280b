"""Fields: the attributes of a result, which are worked out from its Fit when they are read."""

from types import GenericAlias

cimport cython
cimport numpy as cnp
from libc.string cimport memcpy

from fastfit._core.shapes.columns cimport stored_at

cnp.import_array()


@cython.no_gc
cdef class Fitted:
    """Holds a Fit where a shape's own code can reach it."""


@cython.final
cdef class Field:
    """An attribute of one result, and an array of many."""

    @classmethod
    def __class_getitem__(cls, value):
        return GenericAlias(cls, value)

    def __get__(self, result, owner):
        if isinstance(result, Fitted):
            return self.read(&(<Fitted>result).fit)
        return self if result is None else result._table.field(self)

    def __set__(self, result, value):
        raise AttributeError(f"{self.name} is read-only")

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

    cdef Field reading(self, BulkGetter get_bulk, tuple columns):
        """Give the field a faster way for many fits."""
        self.get_bulk, self.input_names = get_bulk, columns
        return self

    cdef Field copying(self, tuple columns):
        """Say that the field is just these columns."""
        return self.reading(interleave, columns)

    cdef int find_inputs(self, tuple columns) except -1:
        for index, name in enumerate(self.input_names):
            self.inputs[index] = columns.index(name)
        return 0


cdef void interleave(
    const Stored* columns, int length, Py_ssize_t count, double* out
) noexcept nogil:
    cdef Py_ssize_t row
    cdef int k
    if length == 1 and columns.stride:
        memcpy(out, columns.data, count * sizeof(double))
        return
    for k in range(length):
        for row in range(count):
            out[row * length + k] = stored_at(columns[k], row)


cdef Field number(str name, Getter get, str doc):
    cdef Field made = Field()
    made.name, made.get, made.__doc__ = name, get, doc
    made.length, made.components, made.input_names = 1, (), ()
    return made


cdef Field vector(str name, Getter get, components, str doc):
    cdef Field made = number(name, get, doc)
    made.axes, made.length, made.components = 1, len(components), tuple(components)
    return made


cdef Field matrix(str name, Getter get, int length, str doc):
    cdef Field made = number(name, get, doc)
    made.axes, made.length = 2, length
    return made


cdef void rms(const Fit* fit, double* out) noexcept nogil:
    out[0] = grown(sqrt(fit.squares / fit.weight), fit.scale.y)


cdef void chi2(const Fit* fit, double* out) noexcept nogil:
    out[0] = grown(fit.squares, 2 * fit.scale.y + fit.scale.weight)


cdef list residual_fields():
    """Return the fields that every shape has."""
    return [
        number("rms", rms, "sqrt(sum(w r^2) / sum(w)) over the points used."),
        number("chi2", chi2, "sum(w r^2) over the points used."),
    ]


cdef void zone_width(const Fit* fit, double* out) noexcept nogil:
    out[0] = grown(sqrt(fit.variance), fit.scale.y)


ZONE_WIDTH = number("form_error", zone_width, "")  # meaningful only after a fit of form
