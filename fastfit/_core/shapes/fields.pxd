from libc.math cimport ldexp, sqrt

from fastfit._core.base.symmetric cimport entry
from fastfit._core.base.types cimport Fit
from fastfit._core.shapes.columns cimport Stored

cdef enum:
    MOST_INPUTS = 6

ctypedef void (*Getter)(const Fit* fit, double* out) noexcept nogil
# Gives a field of many fits straight from the stored columns that it names as its inputs.
ctypedef void (*BulkGetter)(const Stored*, int length, Py_ssize_t count, double* out) noexcept nogil


cdef class Fitted:
    cdef Fit fit


cdef class Field:
    cdef readonly str name
    cdef readonly tuple components
    cdef readonly int axes  # 0 for a number, 1 for a vector, 2 for a square matrix
    cdef int length  # of each axis
    cdef dict __dict__
    cdef Getter get
    cdef BulkGetter get_bulk  # or NULL
    cdef tuple input_names
    cdef int inputs[MOST_INPUTS]

    cdef object read(self, const Fit* fit)
    cdef Field reading(self, BulkGetter get_bulk, tuple columns)
    cdef Field copying(self, tuple columns)
    cdef int find_inputs(self, tuple columns) except -1


cdef Field number(str name, Getter get, str doc)
cdef Field vector(str name, Getter get, components, str doc)
cdef Field matrix(str name, Getter get, int length, str doc)
cdef list residual_fields()


cdef inline double grown(double value, int exponent) noexcept nogil:
    """Return value * 2^exponent. The exponent is nearly always zero, which skips a slow call."""
    return ldexp(value, exponent) if exponent else value


cdef inline void anchor(const Fit* fit, double* out) noexcept nogil:
    out[0] = fit.model.x
    out[1] = fit.model.y


cdef inline double length_error(const Fit* fit, int size, int parameter) noexcept nogil:
    """Return a length's standard error, where the details are a covariance over the variance."""
    return grown(sqrt(fit.variance * fit.details[entry(size, parameter, parameter)]), fit.scale.y)


cdef inline void write_covariance(
    const Fit* fit, int size, int lengths, double* out
) noexcept nogil:
    """Unpack the details. The first parameters are `lengths`, and the others have no unit."""
    cdef int row, column
    for row in range(size):
        for column in range(size):
            out[size * row + column] = grown(
                fit.variance * fit.details[entry(size, row, column)],
                fit.scale.y * (<int>(row < lengths) + <int>(column < lengths)),
            )
