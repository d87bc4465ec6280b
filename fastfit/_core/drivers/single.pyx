"""One shape from one set of points: view the input, run the fit, and wrap the result."""

import numpy as np

cimport numpy as cnp
from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.stdint cimport uint8_t

from fastfit._core.data.units import check_units
from fastfit._core.solve.form_methods import refuse_form

from fastfit._core.base.arguments cimport positive_number, whole_number
from fastfit._core.base.types cimport Points
from fastfit._core.data.conversion cimport array_and_mask, may_have_unit
from fastfit._core.data.inputs cimport (
    ERROR_NAMES,
    view_cloud,
    view_errors,
    view_points,
    view_weights,
)
from fastfit._core.data.origins cimport choose_origin, may_be_long
from fastfit._core.data.points cimport LONG_CALL
from fastfit._core.drivers.request cimport Request, prepare, run
from fastfit._core.results.single cimport Result, new_result
from fastfit._core.shapes.circle.fit cimport fit_three
from fastfit._core.shapes.descriptor cimport Descriptor
from fastfit._core.shapes.line.trim cimport trim
from fastfit._kernels.point_table cimport SPACE

cnp.import_array()

# More triples than this would take seconds, and cannot make the vote surer.
cdef Py_ssize_t MOST_SAMPLES = 1_000_000


cdef uint8_t* new_inliers(Result result, cnp.npy_intp count) except NULL:
    cdef cnp.ndarray flags = cnp.PyArray_EMPTY(1, &count, cnp.NPY_BOOL, 0)
    cnp.PyArray_CLEARFLAGS(flags, cnp.NPY_ARRAY_WRITEABLE)
    result.flags = flags
    return <uint8_t*>cnp.PyArray_DATA(flags)


cdef inline Result solve(Descriptor descriptor, const Request* request, Points* points):
    cdef Result result = new_result(descriptor, <str>descriptor.methods[request.options.method])
    cdef uint8_t* inliers = new_inliers(result, points.count) if request.options.robust else NULL
    cdef int status
    points.omit = request.omit
    if points.count < LONG_CALL:
        status = run(request, points, &result.fit, inliers)
    else:
        with nogil:
            status = run(request, points, &result.fit, inliers)
    if status:
        descriptor.refuse(status, points, &result.fit)
    return result


def fit(
    Descriptor descriptor not None, x, y, method, weights, tuple errors, constraint, robust,
    threshold, nan_policy, seed, /,
):
    cdef Request request
    cdef Points points
    if y is None:
        _alive = view_cloud(
            x, descriptor.shape.dimension,
            descriptor.shape.dimension if descriptor.twin_in_space is None else SPACE, &points,
        )
        if points.dimension == SPACE:
            descriptor = descriptor.in_space()
    else:
        _alive = view_points(x, y, &points)
    prepare(
        &request, descriptor, y is None, method, weights, errors, constraint, robust, threshold,
        nan_policy, seed,
    )
    if (weights is not None or errors is not None) and (may_have_unit(x) or may_have_unit(y)):
        check_units(x, y, dict(zip(ERROR_NAMES, errors or ()), weights=weights))
    if weights is not None:
        _extra = view_weights(weights, &points)
    elif errors is not None:
        _extra = view_errors(errors, &points)
    return solve(descriptor, &request, &points)


def vote(Descriptor descriptor not None, x, y, samples, threshold, nan_policy, seed, /):
    cdef Request request
    cdef Points points
    prepare(
        &request, descriptor, True, "geometric", None, None, None, True, threshold, nan_policy, seed
    )
    request.options.samples = whole_number(samples, "samples", 1, MOST_SAMPLES)
    _alive = view_points(x, y, &points)
    return solve(descriptor, &request, &points)


def circle_through(Descriptor circle not None, p, q, r, /):
    cdef Request request
    cdef Points points
    corners = []
    for corner, mask in (array_and_mask(p, "p"), array_and_mask(q, "q"), array_and_mask(r, "r")):
        if cnp.PyArray_NDIM(corner) != 1 or cnp.PyArray_DIM(corner, 0) != 2:
            raise ValueError(f"p, q and r must each be one point (x, y), not shape {corner.shape}")
        if mask is not None and mask.any():
            raise ValueError("p, q and r must not be masked: a circle needs all three")
        corners.append(corner)
    prepare(&request, circle, True, "geometric", None, None, None, False, None, "raise", 0)
    request.shape.fit = fit_three
    _alive = view_points(np.array(corners), None, &points)
    cdef Result result
    try:
        result = solve(circle, &request, &points)
    except ValueError:
        for name, corner in zip("pqr", corners):  # the usual advice names nan_policy
            if not np.isfinite(corner).all():
                raise ValueError(f"{name} must be finite, not {corner.tolist()}") from None
        raise
    result.method = "three-point"
    return result


def trim_line(Descriptor line not None, x, y, factor, rounds, method, nan_policy, /):
    cdef double multiple = positive_number(factor, "factor")
    cdef Py_ssize_t most = PY_SSIZE_T_MAX
    cdef double origin[SPACE]
    cdef Request request
    cdef Points points
    cdef int status
    if rounds is not None:
        most = whole_number(rounds, "rounds", 1, most)
    refuse_form(method, "so it cannot be trimmed")
    prepare(&request, line, False, method, None, None, None, False, None, nan_policy, 0)
    _alive = view_points(x, y, &points)
    points.omit = request.omit
    cdef Result result = new_result(line, line.methods[request.options.method])
    cdef uint8_t* inliers = new_inliers(result, points.count)
    cdef bint moved = may_be_long(&points) and choose_origin(&points, origin)
    if points.count < LONG_CALL:
        status = trim(&points, &request.options, multiple, most, &result.fit, inliers)
    else:
        with nogil:
            status = trim(&points, &request.options, multiple, most, &result.fit, inliers)
    if status:
        line.refuse(status, &points, &result.fit)
    if moved:
        request.shape.translate(&result.fit.model, origin)
    return result
