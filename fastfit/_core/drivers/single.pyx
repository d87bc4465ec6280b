"""One shape from one set of points: view the input, run a solver, and wrap the result."""

import numpy as np

cimport numpy as cnp
from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.stdint cimport uint8_t

from fastfit._core.base.types cimport Fit, Fitter, Options, Points
from fastfit._core.data.conversion cimport real_array
from fastfit._core.data.faults cimport raise_status
from fastfit._core.data.inputs cimport COLUMN_NAMES, error_columns, view_column, view_points
from fastfit._core.data.points cimport LONG_CALL
from fastfit._core.drivers.options cimport (
    choose_circle,
    choose_line,
    choose_robust,
    omits_nan,
    positive_number,
    whole_number,
)
from fastfit._core.results.single cimport Circle, Line, Result
from fastfit._core.robust.fit cimport fit_robust
from fastfit._core.shapes.circle.fit cimport fit_circle as circle_fitter, fit_three
from fastfit._core.shapes.line.fit cimport fit_line as line_fitter
from fastfit._core.shapes.line.trim cimport trim
from fastfit._core.shapes.line.york cimport fit_york

cnp.import_array()

# More triples than this would take seconds, and cannot make the vote surer.
cdef Py_ssize_t MOST_SAMPLES = 1_000_000


cdef uint8_t* new_inliers(Result result, cnp.npy_intp count) except NULL:
    cdef cnp.ndarray flags = cnp.PyArray_EMPTY(1, &count, cnp.NPY_BOOL, 0)
    cnp.PyArray_CLEARFLAGS(flags, cnp.NPY_ARRAY_WRITEABLE)
    result.flags = flags
    return <uint8_t*>cnp.PyArray_DATA(flags)


cdef inline int run(
    Fitter fitter, const Points* points, const Options* options, Fit* fit, uint8_t* inliers
) except -1 nogil:
    if inliers != NULL:
        return fit_robust(points, options, fit, inliers)
    return fitter(points, options, fit)


cdef inline int solve(
    Fitter fitter, const Points* points, const Options* options, Result result
) except -1:
    cdef uint8_t* inliers = new_inliers(result, points.count) if options.robust else NULL
    cdef int status
    if points.count < LONG_CALL:
        status = run(fitter, points, options, &result.fit, inliers)
    else:
        with nogil:
            status = run(fitter, points, options, &result.fit, inliers)
    return raise_status(status, points, &result.fit) if status else 0


def fit_line(
    x, y, method, weights, sigma_x, sigma_y, correlation, through, robust, threshold, nan_policy,
    seed, /,
):
    cdef Line line = Line.__new__(Line)
    cdef Fitter fitter = line_fitter
    cdef Options options
    cdef Points points
    cdef bint has_errors = choose_line(
        &options, method, weights, sigma_x, sigma_y, correlation, through
    )
    choose_robust(&options, robust, threshold, seed)
    _alive = view_points(x, y, &points)
    points.omit = omits_nan(nan_policy)
    if weights is not None:
        _extra = view_column(weights, "weights", &points)
    elif has_errors:
        columns = error_columns(sigma_x, sigma_y, correlation)
        _extra = [view_column(columns[i], COLUMN_NAMES[i], &points) for i in range(3)]
        fitter = fit_york
    solve(fitter, &points, &options, line)
    return line


def fit_circle(x, y, method, weights, radius, robust, threshold, nan_policy, seed, /):
    cdef Circle circle = Circle.__new__(Circle)
    cdef Options options
    cdef Points points
    choose_circle(&options, method, radius)
    choose_robust(&options, robust, threshold, seed)
    _alive = view_points(x, y, &points)
    points.omit = omits_nan(nan_policy)
    if weights is not None:
        _extra = view_column(weights, "weights", &points)
    solve(circle_fitter, &points, &options, circle)
    return circle


def vote_circle(x, y, samples, threshold, nan_policy, seed, /):
    cdef Circle circle = Circle.__new__(Circle)
    cdef Options options
    cdef Points points
    choose_circle(&options, "geometric", None)
    choose_robust(&options, True, threshold, seed)
    options.samples = whole_number(samples, "samples", 1, MOST_SAMPLES)
    _alive = view_points(x, y, &points)
    points.omit = omits_nan(nan_policy)
    solve(circle_fitter, &points, &options, circle)
    return circle


def circle_through(p, q, r, /):
    cdef Circle circle = Circle.__new__(Circle)
    cdef Options options
    cdef Points points
    corners = [real_array(p, "p"), real_array(q, "q"), real_array(r, "r")]
    for corner in corners:
        if cnp.PyArray_NDIM(corner) != 1 or cnp.PyArray_DIM(corner, 0) != 2:
            raise ValueError(f"p, q and r must each be one point (x, y), not shape {corner.shape}")
    choose_circle(&options, "geometric", None)
    _alive = view_points(np.array(corners), None, &points)
    solve(fit_three, &points, &options, circle)
    return circle


def trim_line(x, y, factor, rounds, method, nan_policy, /):
    cdef Line line = Line.__new__(Line)
    cdef double multiple = positive_number(factor, "factor")
    cdef Py_ssize_t most = PY_SSIZE_T_MAX
    cdef Options options
    cdef Points points
    cdef uint8_t* inliers
    cdef int status
    if rounds is not None:
        most = whole_number(rounds, "rounds", 1, most)
    choose_line(&options, method, None, None, None, None, None)
    _alive = view_points(x, y, &points)
    points.omit = omits_nan(nan_policy)
    inliers = new_inliers(line, points.count)
    if points.count < LONG_CALL:
        status = trim(&points, &options, multiple, most, &line.fit, inliers)
    else:
        with nogil:
            status = trim(&points, &options, multiple, most, &line.fit, inliers)
    if status:
        raise_status(status, &points, &line.fit)
    return line
