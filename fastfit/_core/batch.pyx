"""Run the single fit's solver over many groups of points, in place and on several threads."""

import numpy as np

cimport numpy as cnp
from libc.math cimport NAN
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memset

from fastfit._core.fields import RECORD

from fastfit._core.faults cimport raise_fault
from fastfit._core.inputs cimport describe
from fastfit._core.options cimport (
    METHOD_NAMES,
    choose_circle,
    choose_line,
    choose_robust,
    omits_nan,
)
from fastfit._core.points cimport start_points
from fastfit._core.robust cimport fit_robust
from fastfit._core.shapes cimport Shape, choose_shape
from fastfit._core.types cimport RUN, Fit, Method, Options, Points, Status
from fastfit._core.workers cimport run_tasks
from fastfit._kernels.point_table cimport BLOCK, MAX_COLUMNS, WITH_ERRORS, Column, Model

cnp.import_array()

cdef enum:
    MOST_AXES = 64  # NumPy's own limit

cdef enum RowStatus:  # fastfit.Status, which pickles store
    ROW_OK = 0
    ROW_TOO_FEW = 1
    ROW_DEGENERATE = 2
    ROW_NOT_CONVERGED = 3
    ROW_BAD_VALUE = 4  # raises, so it is never seen

# A task is a run of groups that takes about this long: short enough to share out evenly.
cdef double TASK_NANOSECONDS = 1e5


cdef struct Layout:
    Points first  # the view of the first group, or of all the points if there are offsets
    const int64_t* offsets
    int axes  # leading axes of stacked arrays
    Py_ssize_t sizes[MOST_AXES]
    Py_ssize_t strides[2 * MAX_COLUMNS][MOST_AXES]  # of the values, then of the masks


cdef struct Batch:
    Layout layout
    Options options
    Shape shape
    Py_ssize_t groups, per_task
    Fit* fits
    uint8_t* inliers
    bint has_bad_value


cdef inline void shift_column(
    const Layout* layout, int slot, const Column* first, Py_ssize_t group, Column* column
) noexcept nogil:
    cdef Py_ssize_t offset = 0
    cdef int axis
    if layout.offsets != NULL:
        offset = layout.offsets[group] * first.stride
    elif layout.axes:
        for axis in range(layout.axes - 1, 0, -1):
            offset += group % layout.sizes[axis] * layout.strides[slot][axis]
            group //= layout.sizes[axis]
        offset += group * layout.strides[slot][0]
    column.data = first.data + offset


cdef inline Py_ssize_t view_group(
    const Layout* layout, Py_ssize_t group, Points* points
) noexcept nogil:
    """Move a copy of the first view to this group; return how many points come before it."""
    cdef int i
    for i in range(points.columns):
        shift_column(layout, i, &layout.first.values[i], group, &points.values[i])
    for i in range(points.mask_count):
        shift_column(layout, MAX_COLUMNS + i, &layout.first.masks[i], group, &points.masks[i])
    if layout.offsets == NULL:
        return group * points.count
    points.count = layout.offsets[group + 1] - layout.offsets[group]
    return layout.offsets[group]


cdef void blank(Fit* fit, int status) noexcept nogil:
    fit.model = Model(NAN, NAN, NAN, NAN, NAN)
    fit.weight = fit.squares = fit.variance = NAN
    fit.details[:] = [NAN, NAN, NAN, NAN, NAN, NAN]
    if status == Status.NO_POINTS or status == Status.TOO_FEW:
        fit.status = ROW_TOO_FEW
    elif status == Status.NOT_CONVERGED:
        fit.status = ROW_NOT_CONVERGED
    else:
        fit.status = ROW_BAD_VALUE if status == Status.BAD_VALUE else ROW_DEGENERATE


cdef inline int fit_alone(
    const Batch* batch, const Points* points, Py_ssize_t before, Fit* fit
) except -1 nogil:
    if batch.inliers == NULL:
        fit.status = batch.shape.fit(points, &batch.options, fit)
        return 0
    fit.status = fit_robust(points, &batch.options, fit, batch.inliers + before)
    if fit.status:
        memset(batch.inliers + before, 0, points.count)
        fit.threshold = NAN
    return 0


cdef int fit_groups(void* context, Py_ssize_t task) except -1 nogil:
    cdef Batch* batch = <Batch*>context
    cdef Py_ssize_t group = task * batch.per_task
    cdef Py_ssize_t stop = min(group + batch.per_task, batch.groups)
    cdef bint in_runs = batch.inliers == NULL and batch.shape.fit_run != NULL
    cdef Points run[RUN]
    cdef Py_ssize_t before[RUN]
    cdef Py_ssize_t size
    cdef int count, i
    cdef Fit* fits
    for i in range(min(stop - group, <Py_ssize_t>RUN)):
        run[i] = batch.layout.first
    while group < stop:
        count = size = 0
        while count < RUN and group + count < stop:
            before[count] = view_group(&batch.layout, group + count, &run[count])
            if count and size + run[count].count > BLOCK:
                break
            size += run[count].count
            count += 1
        fits = batch.fits + group
        memset(fits, 0, count * sizeof(Fit))
        if not in_runs or size > BLOCK or batch.shape.fit_run(run, count, &batch.options, fits):
            for i in range(count):
                fit_alone(batch, &run[i], before[i], &fits[i])
        for i in range(count):
            if fits[i].status == Status.BAD_VALUE:
                batch.has_bad_value = True
            if fits[i].status:
                blank(&fits[i], fits[i].status)
        group += count
    return 0


cdef double nanoseconds_of(const Batch* batch, double points) noexcept:
    """Guess the whole job's time, which decides only how it is shared out."""
    cdef double each = 50 + 0.3 * points
    if batch.options.method >= Method.GEOMETRIC or batch.layout.first.columns == WITH_ERRORS:
        each *= 8
    return batch.groups * (20_000 + 8 * each if batch.options.robust else each)


cdef void lay_out(Layout* layout, list columns, list masks, cnp.ndarray offsets) noexcept:
    cdef cnp.ndarray array = columns[0]
    cdef int axis, slot
    layout.axes = cnp.PyArray_NDIM(array) - 1
    layout.offsets = NULL
    if offsets is not None:
        layout.offsets = <const int64_t*>cnp.PyArray_DATA(offsets)
    start_points(&layout.first, len(columns), cnp.PyArray_DIM(array, layout.axes))
    layout.first.mask_count = len(masks)
    for slot, array in [*enumerate(columns), *enumerate(masks, MAX_COLUMNS)]:
        if slot < MAX_COLUMNS:
            describe(array, layout.axes, &layout.first.values[slot])
        else:
            describe(array, layout.axes, &layout.first.masks[slot - MAX_COLUMNS])
        for axis in range(layout.axes):
            layout.sizes[axis] = cnp.PyArray_DIM(array, axis)
            layout.strides[slot][axis] = cnp.PyArray_STRIDE(array, axis)


cdef class Plan:
    """Checked options, ready to run on groups of points."""

    cdef Options options
    cdef bint omit

    @staticmethod
    def for_lines(
        method, weights, sigma_x, sigma_y, correlation, through, robust, threshold, nan_policy,
        seed, /,
    ):
        cdef Plan plan = Plan()
        choose_line(&plan.options, method, weights, sigma_x, sigma_y, correlation, through)
        choose_robust(&plan.options, robust, threshold, seed)
        plan.omit = omits_nan(nan_policy)
        return plan

    @staticmethod
    def for_circles(method, radius, robust, threshold, nan_policy, seed, /):
        cdef Plan plan = Plan()
        choose_circle(&plan.options, method, radius)
        choose_robust(&plan.options, robust, threshold, seed)
        plan.omit = omits_nan(nan_policy)
        return plan

    @property
    def method(self):
        return METHOD_NAMES[self.options.method]

    def run(self, groups, /):
        """Fit every group of a `grouping.Groups`; return the records, and the inliers or None."""
        cdef Batch batch
        cdef double nanoseconds
        cdef Py_ssize_t tasks
        shape = groups.columns[0].shape
        records = np.empty(groups.shape, RECORD)
        inliers = np.empty(shape, bool) if self.options.robust else None
        lay_out(&batch.layout, groups.columns, groups.masks, groups.offsets)
        batch.layout.first.omit = self.omit
        batch.options = self.options
        batch.shape = choose_shape(&self.options, len(groups.columns))
        batch.groups = records.size
        batch.fits = <Fit*>cnp.PyArray_DATA(records)
        batch.inliers = NULL if inliers is None else <uint8_t*>cnp.PyArray_DATA(inliers)
        batch.has_bad_value = False
        if batch.groups:
            nanoseconds = nanoseconds_of(&batch, groups.columns[0].size / records.size)
            batch.per_task = <Py_ssize_t>(batch.groups * TASK_NANOSECONDS / nanoseconds) + 1
            tasks = (batch.groups - 1) // batch.per_task + 1
            with nogil:
                run_tasks(fit_groups, &batch, tasks, nanoseconds)
        if batch.has_bad_value:
            self.raise_bad_value(groups, np.argmax(records["status"] == ROW_BAD_VALUE))
        return records, inliers

    cdef int raise_bad_value(self, groups, Py_ssize_t group) except -1:
        cdef Layout layout
        cdef Points points
        if groups.source is not None:  # name the index that the caller knows
            lay_out(&layout, groups.source.columns, groups.source.masks, None)
            layout.first.omit = self.omit
            return raise_fault(&layout.first, "")
        lay_out(&layout, groups.columns, groups.masks, groups.offsets)
        points = layout.first
        points.omit = self.omit
        view_group(&layout, group, &points)
        place = ", ".join(map(str, np.unravel_index(group, groups.shape)))
        return raise_fault(&points, f" of group {place}" if place else "")
