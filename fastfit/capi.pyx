"""Fits for compiled callers: Cython through capi.pxd, and Numba or C through `function`."""

import ctypes

from cpython.pycapsule cimport PyCapsule_GetName, PyCapsule_GetPointer
from libc.math cimport INFINITY, NAN
from libc.string cimport memset

from fastfit._core.shapes.circle import descriptor as circle_descriptor
from fastfit._core.shapes.line import descriptor as line_descriptor
from fastfit._core.shapes.plane import descriptor as plane_descriptor

from fastfit._core.base.types cimport Fit, Options, Points, default_options, public_status
from fastfit._core.base.workers cimport detach
from fastfit._core.data.points cimport plain_column, start_points
from fastfit._core.robust.fit cimport fit_robust
from fastfit._core.shapes.descriptor cimport Describer, Descriptor, Shape
from fastfit._core.shapes.fields cimport Field, Getter
from fastfit._core.shapes.line cimport fit as lines
from fastfit._kernels.point_table cimport BLOCK, PLANE, SPACE, UNWEIGHTED, WEIGHTED, X, Y, Z

cdef enum:
    MOST_FIELDS = 6


cdef struct Report:  # how to fit a shape, and fill its result struct from the Fit
    Describer describe
    int first_method, last_method
    int fields
    Getter getters[MOST_FIELDS]
    int lengths[MOST_FIELDS]


cdef Report report_of(Descriptor descriptor, int first_method, int last_method, tuple names):
    cdef Report report
    cdef Field field
    fields = {field.name: field for field in descriptor.fields}
    report.describe = descriptor.describe
    report.first_method, report.last_method = first_method, last_method
    report.fields = len(names)
    for i, name in enumerate(names):
        field = fields[name]
        report.getters[i] = field.get
        report.lengths[i] = field.length
    return report


cdef Report LINE = report_of(
    line_descriptor.LINE, Method.ORTHOGONAL, Method.OLS,
    ("slope", "intercept", "point", "direction", "rms", "slope_stderr"),
)
cdef Report CIRCLE = report_of(
    circle_descriptor.CIRCLE, Method.GEOMETRIC, Method.KASA,
    ("center", "radius", "rms", "center_stderr", "radius_stderr"),
)
cdef Report FLAT = report_of(plane_descriptor.PLANE, 0, 0, ("point", "normal", "rms"))


cdef struct Request:
    Points points
    Options options
    uint8_t* inliers
    bint is_valid


cdef inline void start_request(
    const double* x, const double* y, Py_ssize_t count, Py_ssize_t stride, const double* weights,
    int method, Request* request,
) noexcept nogil:
    cdef Points* points = &request.points
    start_points(points, PLANE, UNWEIGHTED if weights == NULL else WEIGHTED, count)
    points.values[X] = plain_column(x)
    points.values[Y] = plain_column(y)
    points.values[PLANE] = plain_column(weights)
    points.values[X].stride = points.values[Y].stride = stride * <Py_ssize_t>sizeof(double)
    default_options(&request.options)
    request.options.method = method
    request.is_valid = count == 0 or count > 0 and x != NULL and y != NULL


cdef inline void add_heights(const double* z, Request* request) noexcept nogil:
    cdef Points* points = &request.points
    points.dimension = SPACE
    points.values[SPACE] = points.values[PLANE]
    points.values[Z] = points.values[X]
    points.values[Z].data = <const char*>z
    request.is_valid &= z != NULL or points.count == 0


cdef inline void make_robust(
    double threshold, uint64_t seed, uint8_t* inliers, Request* request
) noexcept nogil:
    request.options.robust = True
    request.options.threshold = threshold
    request.options.seed = seed
    request.inliers = inliers
    request.is_valid &= 0 <= threshold < INFINITY and (inliers != NULL or request.points.count == 0)


cdef inline int solve(const Request* request, const Report* report, Fit* fit) noexcept nogil:
    """Fit with this thread detached: with no check for Ctrl-C and no helpers, nothing raises."""
    cdef const Points* points = &request.points
    cdef Shape shape
    cdef int status
    if report == &LINE and not (request.options.robust or points.count > BLOCK):
        return lines.fit_line(points, &request.options, fit)  # too short to need detaching
    report.describe(&request.options, points.extras, &shape)
    detach(True)
    if request.options.robust:
        memset(fit, 0, sizeof(Fit))
        status = fit_robust(&shape, points, &request.options, fit, request.inliers)
        if status:
            memset(request.inliers, 0, points.count)
    else:
        status = shape.fit(points, &request.options, fit)
    detach(False)
    return status


cdef inline int answer(Request* request, const Report* report, double* out) noexcept nogil:
    cdef double* end = out + sizeof(LineFit) // sizeof(double)
    cdef int status = Status.BAD_ARGUMENT
    cdef Fit fit
    cdef int i
    if out == NULL:
        return status
    if request.is_valid and report.first_method <= request.options.method <= report.last_method:
        request.options.method -= report.first_method
        status = public_status(solve(request, report, &fit))
    if status:
        for i in range(end - out):
            out[i] = NAN
        return status
    for i in range(report.fields):
        report.getters[i](&fit, out)
        out += report.lengths[i]
    if out < end:  # a struct with room for it ends in the number of points
        out[0] = fit.n
    return Status.OK


cdef int fit_line(
    const double* x, const double* y, Py_ssize_t count, Py_ssize_t stride, const double* weights,
    int method, LineFit* line,
) noexcept nogil:
    cdef Request request
    start_request(x, y, count, stride, weights, method, &request)
    return answer(&request, &LINE, <double*>line)


cdef int fit_circle(
    const double* x, const double* y, Py_ssize_t count, Py_ssize_t stride, const double* weights,
    int method, CircleFit* circle,
) noexcept nogil:
    cdef Request request
    start_request(x, y, count, stride, weights, method, &request)
    return answer(&request, &CIRCLE, <double*>circle)


cdef int fit_robust_line(
    const double* x, const double* y, Py_ssize_t count, Py_ssize_t stride, int method,
    double threshold, uint64_t seed, uint8_t* inliers, LineFit* line,
) noexcept nogil:
    cdef Request request
    start_request(x, y, count, stride, NULL, method, &request)
    make_robust(threshold, seed, inliers, &request)
    return answer(&request, &LINE, <double*>line)


cdef int fit_robust_circle(
    const double* x, const double* y, Py_ssize_t count, Py_ssize_t stride, int method,
    double threshold, uint64_t seed, uint8_t* inliers, CircleFit* circle,
) noexcept nogil:
    cdef Request request
    start_request(x, y, count, stride, NULL, method, &request)
    make_robust(threshold, seed, inliers, &request)
    return answer(&request, &CIRCLE, <double*>circle)


cdef int fit_plane(
    const double* x, const double* y, const double* z, Py_ssize_t count, Py_ssize_t stride,
    const double* weights, PlaneFit* plane,
) noexcept nogil:
    cdef Request request
    start_request(x, y, count, stride, weights, 0, &request)
    add_heights(z, &request)
    return answer(&request, &FLAT, <double*>plane)


cdef int fit_robust_plane(
    const double* x, const double* y, const double* z, Py_ssize_t count, Py_ssize_t stride,
    double threshold, uint64_t seed, uint8_t* inliers, PlaneFit* plane,
) noexcept nogil:
    cdef Request request
    start_request(x, y, count, stride, NULL, 0, &request)
    add_heights(z, &request)
    make_robust(threshold, seed, inliers, &request)
    return answer(&request, &FLAT, <double*>plane)


METHODS = {
    "orthogonal": Method.ORTHOGONAL,
    "ols": Method.OLS,
    "geometric": Method.GEOMETRIC,
    "hyper": Method.HYPER,
    "taubin": Method.TAUBIN,
    "pratt": Method.PRATT,
    "kasa": Method.KASA,
}


def function(name, /):
    """Return a function of capi.pxd as a `ctypes` function, which Numba's compiled code can call.

    Pass an array as ``array.ctypes``, which keeps it alive for the call, and NULL as 0.

    Parameters
    ----------
    name : str
        "fit_line", "fit_circle" or "fit_plane"; or "fit_robust_line" and so on.

    Examples
    --------
    >>> import numpy as np
    >>> from fastfit import capi
    >>> x, y, line = np.array([0.0, 1, 2]), np.array([1.0, 3, 5]), np.empty(8)
    >>> fit_line, ols = capi.function("fit_line"), capi.METHODS["ols"]
    >>> fit_line(x.ctypes, y.ctypes, 3, 1, 0, ols, line.ctypes), line[:2]
    (0, array([2., 1.]))
    """
    exported = globals()["__pyx_capi__"]
    if name not in exported:
        raise ValueError(f"name must be one of {sorted(exported)}, not {name!r}")
    pointer, size = ctypes.c_void_p, ctypes.c_ssize_t
    coordinates = [pointer] * (3 if "plane" in name else 2)
    method = [] if "plane" in name else [ctypes.c_int]
    if "robust" in name:
        options = [*method, ctypes.c_double, ctypes.c_uint64, pointer]
    else:
        options = [pointer, *method]
    prototype = ctypes.CFUNCTYPE(ctypes.c_int, *coordinates, size, size, *options, pointer)
    capsule = exported[name]
    return prototype(<size_t>PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule)))
