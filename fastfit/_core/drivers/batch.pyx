"""Run the single fit's solver over many groups of points, in place and on several threads."""

import numpy as np

cimport numpy as cnp
from libc.math cimport NAN
from libc.stdint cimport uint8_t
from libc.stdlib cimport free
from libc.string cimport memset

from fastfit._core.results.fields import RECORD

from fastfit._core.base.lists cimport allocate
from fastfit._core.base.types cimport Fit, Method, Options, Points, Status, public_status
from fastfit._core.base.workers cimport run_tasks
from fastfit._core.data.faults cimport raise_fault
from fastfit._core.data.layout cimport (
    Layout,
    gather_tile,
    lay_out,
    points_before,
    shift_column,
    tile_bytes,
    tile_width,
    view_group,
)
from fastfit._core.data.points cimport Buffer, read_block, read_run
from fastfit._core.drivers.options cimport (
    METHOD_NAMES,
    choose_circle,
    choose_line,
    choose_robust,
    omits_nan,
)
from fastfit._core.robust.fit cimport fit_robust
from fastfit._core.shapes.descriptor cimport Shape, choose_shape
from fastfit._kernels.point_table cimport BLOCK, RUN, UNWEIGHTED, WITH_ERRORS, Block, Column, Model
from fastfit._kernels.prefetch cimport prefetch

cnp.import_array()

# A task is a run of groups that takes about this long: short enough to share out evenly.
cdef double TASK_NANOSECONDS = 1e5


cdef struct Batch:
    Layout layout
    Options options
    Shape shape
    Py_ssize_t groups, per_task
    Fit* fits
    uint8_t* inliers
    bint has_bad_value


cdef void blank(Fit* fit, int status) noexcept nogil:
    fit.model = Model(NAN, NAN, NAN, NAN, NAN)
    fit.weight = fit.squares = fit.variance = NAN
    fit.details[:] = [NAN, NAN, NAN, NAN, NAN, NAN]
    fit.status = public_status(status)


cdef int fit_alone(
    const Batch* batch, const Layout* layout, Py_ssize_t group, Fit* fit, uint8_t* inliers
) except -1 nogil:
    cdef Points points = layout.first
    cdef Py_ssize_t before = view_group(layout, group, &points)
    if inliers == NULL:
        fit.status = batch.shape.fit(&points, &batch.options, fit)
        return 0
    fit.status = fit_robust(&points, &batch.options, fit, inliers + before)
    if fit.status:
        memset(inliers + before, 0, points.count)
        fit.threshold = NAN
    return 0


cdef inline int count_run(
    const Layout* layout, Py_ssize_t group, Py_ssize_t stop, Py_ssize_t* size
) noexcept nogil:
    """Return how many groups from here fit in a block together, or 1; and their `size`."""
    cdef int count = <int>min(stop - group, <Py_ssize_t>RUN)
    while True:
        size[0] = points_before(layout, group + count) - points_before(layout, group)
        if size[0] <= BLOCK or count == 1:
            return count
        count -= 1


cdef inline bint slice_run(
    const Layout* layout, Py_ssize_t group, int count, Py_ssize_t size, Points* span,
    Buffer* buffer, Block* blocks,
) noexcept nogil:
    """Read neighbouring groups as one block and cut it up; return false if it lost points."""
    cdef Py_ssize_t first = view_group(layout, group, span)
    cdef Py_ssize_t start
    cdef Block whole
    cdef int i, column
    span.count = size
    if read_block(span, 0, NULL, buffer, &whole) or whole.count != size:
        return False
    for i in range(count):
        start = points_before(layout, group + i)
        blocks[i].count = points_before(layout, group + i + 1) - start
        blocks[i].columns = whole.columns
        blocks[i].pairs = NULL
        for column in range(whole.columns):
            blocks[i].values[column] = whole.values[column] + (start - first)
    return True


cdef inline void point_at_run(
    const Layout* layout, Py_ssize_t group, int count, Block* blocks
) noexcept nogil:
    cdef Column column
    cdef int i, slot
    for i in range(count):
        blocks[i].count = points_before(layout, group + i + 1) - points_before(layout, group + i)
        blocks[i].columns = UNWEIGHTED
        blocks[i].pairs = NULL
        for slot in range(UNWEIGHTED):
            shift_column(layout, slot, &layout.first.values[slot], group + i, &column)
            blocks[i].values[slot] = <const double*>column.data


cdef inline int fit_together(
    const Batch* batch, const Layout* layout, Py_ssize_t group, int count, Py_ssize_t size,
    Points* views, Fit* fits,
) except -1 nogil:
    """Fit a run of short groups; return nonzero if each needs a fit of its own."""
    cdef Buffer buffer
    cdef Block blocks[RUN]
    cdef int i
    if layout.is_plain:
        point_at_run(layout, group, count, blocks)
    elif not (
        layout.is_consecutive and slice_run(layout, group, count, size, views, &buffer, blocks)
    ):
        for i in range(count):
            view_group(layout, group + i, &views[i])
        if read_run(views, count, &buffer, blocks):
            return Status.BAD_VALUE
    return batch.shape.fit_run(&layout.first, blocks, count, &batch.options, fits)


cdef int fit_range(
    Batch* batch, const Layout* layout, Py_ssize_t origin, Py_ssize_t group, Py_ssize_t stop
) except -1 nogil:
    """Fit some of a layout's groups. Its first is the batch's group `origin`."""
    cdef bint in_runs = batch.inliers == NULL and batch.shape.fit_run != NULL
    cdef uint8_t* inliers = NULL
    cdef Py_ssize_t size
    cdef int count, i
    cdef Fit* fits
    cdef Points views[RUN]
    if batch.inliers != NULL:
        inliers = batch.inliers + points_before(&batch.layout, origin)
    for i in range(0 if layout.is_plain else min(stop - group, <Py_ssize_t>RUN)):
        views[i] = layout.first
    while group < stop:
        if layout.offsets != NULL:
            prefetch(layout.offsets + group + 8 * RUN)
        count = count_run(layout, group, stop, &size)
        fits = batch.fits + origin + group
        memset(fits, 0, count * sizeof(Fit))
        if not in_runs or size > BLOCK or fit_together(
            batch, layout, group, count, size, views, fits
        ):
            for i in range(count):
                fit_alone(batch, layout, group + i, &fits[i], inliers)
        for i in range(count):
            if fits[i].status == Status.BAD_VALUE:
                batch.has_bad_value = True
            if fits[i].status:
                blank(&fits[i], fits[i].status)
        group += count
    return 0


cdef int fit_groups(void* context, Py_ssize_t task) except -1 nogil:
    cdef Batch* batch = <Batch*>context
    cdef Py_ssize_t group = task * batch.per_task
    cdef Py_ssize_t stop = min(group + batch.per_task, batch.groups)
    cdef int width = <int>min(<Py_ssize_t>tile_width(&batch.layout), stop - group)
    cdef double* room
    cdef Layout tile
    cdef int count
    if width <= 1:
        return fit_range(batch, &batch.layout, 0, group, stop)
    room = <double*>allocate(tile_bytes(&batch.layout, width))
    try:
        while group < stop:
            count = gather_tile(&batch.layout, group, <int>min(width, stop - group), room, &tile)
            fit_range(batch, &tile, group, 0, count)
            group += count
    finally:
        free(room)
    return 0


cdef double nanoseconds_of(const Batch* batch, double points) noexcept:
    """Guess the whole job's time, which decides only how it is shared out."""
    cdef double each = 50 + 0.3 * points
    if batch.options.method >= Method.GEOMETRIC or batch.layout.first.columns == WITH_ERRORS:
        each *= 8
    return batch.groups * (20_000 + 8 * each if batch.options.robust else each)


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
        lay_out(&batch.layout, groups.columns, groups.masks, groups.offsets, self.omit)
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
            if tasks == 1 and nanoseconds < TASK_NANOSECONDS:  # too short to give up the GIL
                fit_groups(&batch, 0)
            else:
                with nogil:
                    run_tasks(fit_groups, &batch, tasks, nanoseconds)
        if batch.has_bad_value:
            is_bad = records["status"] == public_status(Status.BAD_VALUE)
            self.raise_bad_value(groups, np.argmax(is_bad))
        return records, inliers

    cdef int raise_bad_value(self, groups, Py_ssize_t group) except -1:
        cdef Layout layout
        cdef Points points
        if groups.source is not None:  # name the index that the caller knows
            lay_out(&layout, groups.source.columns, groups.source.masks, None, self.omit)
            return raise_fault(&layout.first, "")
        lay_out(&layout, groups.columns, groups.masks, groups.offsets, self.omit)
        points = layout.first
        view_group(&layout, group, &points)
        place = ", ".join(map(str, np.unravel_index(group, groups.shape)))
        return raise_fault(&points, f" of group {place}" if place else "")
