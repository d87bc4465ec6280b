"""A polynomial for each of many groups. Series that share their x share one factorisation."""

import numpy as np

cimport numpy as cnp
from libc.math cimport NAN, sqrt
from libc.stdint cimport int8_t, uint8_t
from libc.stdlib cimport free
from libc.string cimport memcpy

from fastfit._core.data.origins import less_origin
from fastfit._core.shapes.polynomial.fit import fit

from fastfit._core.base.arguments cimport choose_robust, omits_nan
from fastfit._core.base.lists cimport allocate
from fastfit._core.base.types cimport Options, Points, Status, default_options, public_status
from fastfit._core.base.workers cimport Task, run_tasks
from fastfit._core.data.faults cimport raise_group_fault
from fastfit._core.data.layout cimport Layout, lay_out, view_group
from fastfit._core.data.points cimport Buffer, read_block
from fastfit._core.drivers.majority_curve cimport solve_robustly
from fastfit._core.shapes.line.crossings cimport series_kernels
from fastfit._core.shapes.polynomial.fit cimport MOST_DEGREE, Solution, Summary, solve
from fastfit._kernels.point_table cimport BLOCK, PLANE, WIDEST, Block, Y
from fastfit._kernels.series_table cimport Basis

cnp.import_array()

# A task takes about this many points, which is short enough to share out evenly.
cdef Py_ssize_t TASK_POINTS = 50_000
# A shared basis of more values than this would not stay in any cache.
cdef Py_ssize_t LARGEST_BASIS = 1 << 22
# A sum of squares over this, or under its inverse, needs the single fit's rescaling.
cdef double ORDINARY = 1e200
# A robust fit takes about as long as this many plain ones.
cdef Py_ssize_t ROBUST_COST = 100
cdef int8_t UNFITTED = -1


cdef struct Batch:
    Layout layout
    Py_ssize_t groups, per_task
    int terms
    Summary* summaries
    double* series
    double* factors
    int8_t* statuses
    Options options
    bint in_sigmas
    uint8_t* inliers
    # Where x is shared:
    Basis basis
    const double* inverse  # of the triangle
    Summary shared


cdef const double* whole_series(const Points* points, Buffer* buffer, double* room) noexcept nogil:
    """Return every y, or NULL if a point is left out."""
    cdef Py_ssize_t start = 0
    cdef Block block
    while start < points.count:
        read_block(points, start, NULL, buffer, &block)
        if block.count < min(points.count - start, <Py_ssize_t>BLOCK):
            return NULL
        if points.count <= BLOCK:
            return block.values[Y]
        memcpy(room + start, block.values[Y], block.count * sizeof(double))
        start += BLOCK
    return room


cdef int project_groups(void* context, Py_ssize_t task) except -1 nogil:
    """Fit the series that have no gap and need no scaling."""
    cdef Batch* batch = <Batch*>context
    cdef Points points = batch.layout.first
    cdef double* room = <double*>allocate(points.count * sizeof(double))
    cdef double components[MOST_DEGREE + 1]
    cdef int terms = batch.terms, j, k
    cdef const double* y
    cdef double squares, term
    cdef Py_ssize_t group
    cdef Buffer buffer
    points.omit = False  # a NaN shows in the squares
    for group in range(task * batch.per_task, min((task + 1) * batch.per_task, batch.groups)):
        view_group(&batch.layout, group, &points)
        y = whole_series(&points, &buffer, room)
        squares = NAN if y == NULL else series_kernels.project(&batch.basis, y, y[0], components)
        if not 1 / ORDINARY < squares < ORDINARY:
            continue
        for j in range(terms):
            term = 0
            for k in range(j, terms):
                term += batch.inverse[j * terms + k] * components[k]
            batch.series[group * terms + j] = term if j else term + y[0]
        batch.summaries[group] = batch.shared
        batch.summaries[group].rms = sqrt(squares / points.count)
        batch.statuses[group] = 0
    free(room)
    return 0


cdef int solve_groups(void* context, Py_ssize_t task) except -1 nogil:
    """Fit each group that is still unfitted on its own."""
    cdef Batch* batch = <Batch*>context
    cdef int terms = batch.terms, status, k
    cdef Solution solution
    cdef Py_ssize_t group, before
    cdef Points points
    for group in range(task * batch.per_task, min((task + 1) * batch.per_task, batch.groups)):
        if batch.statuses[group] != UNFITTED:
            continue
        points = batch.layout.first
        before = view_group(&batch.layout, group, &points)
        solution.series = batch.series + group * terms
        solution.factor = batch.factors + group * terms * terms
        if batch.options.robust:
            status = solve_robustly(
                &points, terms, &batch.options, batch.in_sigmas, &solution, batch.inliers + before
            )
        else:
            status = solve(&points, terms, &solution)
        if status:
            solution.summary = Summary(NAN, NAN, NAN, solution.summary.n, NAN, NAN, NAN)
            for k in range(terms):
                solution.series[k] = NAN
        batch.summaries[group], batch.statuses[group] = solution.summary, public_status(status)
    return 0


cdef int run(Task task, Batch* batch, Py_ssize_t points, double nanoseconds_a_point) except -1:
    batch.per_task = TASK_POINTS * batch.groups // max(points, 1) + 1
    with nogil:
        run_tasks(
            task, batch, (batch.groups + batch.per_task - 1) // batch.per_task,
            nanoseconds_a_point * points,
        )
    return 0


cdef object fit_on_shared_x(Batch* batch, groups):
    """Return the factor of the series that this fits, or None."""
    cdef Py_ssize_t count = batch.layout.first.count, terms = batch.terms
    x = groups.columns[0]
    if groups.offsets is not None or len(groups.columns) > PLANE or batch.groups < 2 or any(
        [stride and size > 1 for stride, size in zip(x.strides, groups.shape)]
    ) or not terms < count <= LARGEST_BASIS // terms:
        return None
    row = x[(0,) * len(groups.shape)]
    try:
        _, low, high, *_ = fit(row, row, terms - 1, None, "raise")
    except ValueError:  # degenerate or not finite: each series then gets its own status
        return None
    t = less_origin(row, 0.5 * low + 0.5 * high, "x") / (0.5 * high - 0.5 * low or 1)
    orthonormal, triangle = np.linalg.qr(np.polynomial.chebyshev.chebvander(t, terms - 1))
    cdef cnp.ndarray inverse = np.ascontiguousarray(np.linalg.inv(triangle))
    cdef cnp.ndarray basis = np.zeros((terms, count + WIDEST))
    basis[:, :count] = orthonormal.T
    batch.basis = Basis(<double*>cnp.PyArray_DATA(basis), count, count + WIDEST, terms)
    batch.inverse = <double*>cnp.PyArray_DATA(inverse)
    batch.shared = Summary(low, high, NAN, count, sqrt(count), NAN, 1)
    run(project_groups, batch, x.size, 0.2 * terms)
    return triangle / triangle[0, 0]


def fit_groups(
    groups, int terms, nan_policy, robust, threshold, seed, bint in_sigmas, double unit, /
):
    """Return each sorted group's series, Summary, factor and status; and the inliers or None.

    `unit` is the sigma that a weight of one stands for.
    """
    cdef cnp.ndarray series = np.empty((*groups.shape, terms))
    cdef cnp.ndarray summaries = np.empty((*groups.shape, sizeof(Summary) // sizeof(double)))
    cdef cnp.ndarray statuses = np.full(groups.shape, UNFITTED, np.int8)
    cdef bint omit = omits_nan(nan_policy)
    cdef Batch batch
    lay_out(&batch.layout, PLANE, groups.columns, groups.masks, groups.offsets, omit)
    batch.groups, batch.terms = cnp.PyArray_SIZE(statuses), terms
    batch.series = <double*>cnp.PyArray_DATA(series)
    batch.summaries = <Summary*>cnp.PyArray_DATA(summaries)
    batch.statuses = <int8_t*>cnp.PyArray_DATA(statuses)
    default_options(&batch.options)
    choose_robust(&batch.options, robust, threshold, seed)
    batch.options.threshold *= unit
    inliers = np.empty(groups.columns[0].shape, bool) if robust else None
    batch.inliers = <uint8_t*>cnp.PyArray_DATA(inliers) if robust else NULL
    batch.in_sigmas = in_sigmas
    shared = None if robust else fit_on_shared_x(&batch, groups)
    shared = np.eye(terms) if shared is None else shared
    factors = np.broadcast_to(shared, (*groups.shape, terms, terms))
    if statuses.any():
        factors = np.array(factors, order="C")
        batch.factors = <double*>cnp.PyArray_DATA(factors)
        work = groups.columns[0].size * (ROBUST_COST if robust else 1)
        run(solve_groups, &batch, work, 0.1 * (terms + 1) ** 2)
        is_bad = statuses == public_status(Status.BAD_VALUE)
        if is_bad.any():
            raise_group_fault(groups, is_bad.argmax(), PLANE, omit)
    return series, summaries, factors, statuses, inliers
