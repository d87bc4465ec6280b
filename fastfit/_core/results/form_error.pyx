"""The form error, which a fit of form keeps in its Fit and a measured shape among its extras."""

from libc.math cimport sqrt

from fastfit._core.results.flat import Extra
from fastfit._core.solve.form_methods import FORM_METHODS

from fastfit._core.base.types cimport Fit
from fastfit._core.shapes.fields cimport Field, grown, number


cdef void zone_width(const Fit* fit, double* out) noexcept nogil:
    out[0] = grown(sqrt(fit.variance), fit.scale.y)


cdef Field ZONE_WIDTH = number("form_error", zone_width, "")


class FormError(Extra):
    def __init__(self):
        doc = "The largest residual less the smallest, for a fit of form; or None."
        super().__init__(doc, is_length=True)

    def __get__(self, result, owner=None):
        if result is not None and result.method in FORM_METHODS:
            return (<object>ZONE_WIDTH).__get__(result, owner)
        return Extra.__get__(self, result, owner)
