from cpython.object cimport PyObject, PyTypeObject

from fastfit._core.base.types cimport Points
from fastfit._core.shapes.descriptor cimport Descriptor, Shape
from fastfit._core.shapes.fields cimport Fitted
from fastfit._kernels.point_table cimport Model


cdef class Result(Fitted):
    cdef Descriptor descriptor
    cdef readonly str method
    """The name of the method that gave this result."""
    cdef object flags  # the inliers, or None
    cdef dict extras  # what only some sources know, such as a score; or None

    cdef Py_ssize_t count_dof(self) except -1


cdef int write_fit_residuals(
    const Shape* shape, const Points* given, Model model, double* out
) except -1 nogil


cdef inline Result new_result(Descriptor descriptor, str method):
    """Return a result whose Fit is all zero."""
    cdef type kind = descriptor.result
    cdef tuple nothing = ()
    cdef Result result = <Result>(<PyTypeObject*>kind).tp_new(kind, <PyObject*>nothing, NULL)
    result.descriptor, result.method = descriptor, method
    return result
