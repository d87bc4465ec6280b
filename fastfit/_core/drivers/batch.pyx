"""Run the single fit's solver over many groups of points, in place and on several threads."""

import numpy as np

cimport numpy as cnp
from libc.math cimport NAN
from libc.stdint cimport uint8_t
from libc.stdlib cimport free
from libc.string cimport memset

from fastfit._core.base.lists cimport allocate
from fastfit._core.base.types cimport Fit, Points, Status, public_status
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
from fastfit._core.data.origins cimport Start, first_point, may_be_long
from fastfit._core.data.points cimport Buffer, read_block, read_run
from fastfit._core.drivers.request cimport Request, prepare, run
from fastfit._core.results.table cimport Columns, Table, blank, new_table, write_rows
from fastfit._core.shapes.descriptor cimport Descriptor
from fastfit._kernels.point_table cimport BLOCK, RUN, UNWEIGHTED, Block, Column, columns_of
from fastfit._kernels.prefetch cimport prefetch

cnp.import_array()

# A task is a run of groups that takes about this long: short enough to share out evenly.
cdef double TASK_NANOSECONDS = 1e5


cdef struct Batch:
    Layout layout
    Request request
    Py_ssize_t groups, per_task
    const Columns* out
    uint8_t* inliers
    bint has_long_numbers  # so each group needs an origin of its own
    bint has_bad_value


cdef int fit_alone(
    const Batch* batch, const Layout* layout, Py_ssize_t group, Fit* fit, uint8_t* inliers
) except -1 nogil:
    cdef Points points = layout.first
    cdef Py_ssize_t before = view_group(layout, group, &points)
    memset(fit, 0, sizeof(Fit))
    fit.status = run(&batch.request, &points, fit, inliers + before if inliers != NULL else NULL)
    if fit.status and inliers != NULL:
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
        blocks[i].dimension, blocks[i].extras = whole.dimension, whole.extras
        blocks[i].pairs = NULL
        for column in range(columns_of(&whole)):
            blocks[i].values[column] = whole.values[column] + (start - first)
    return True


cdef inline void point_at_run(
    const Layout* layout, Py_ssize_t group, int count, Block* blocks
) noexcept nogil:
    cdef Column column
    cdef int i, slot
    for i in range(count):
        blocks[i].count = points_before(layout, group + i + 1) - points_before(layout, group + i)
        blocks[i].dimension, blocks[i].extras = layout.first.dimension, UNWEIGHTED
        blocks[i].pairs = NULL
        for slot in range(layout.first.dimension):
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
    return batch.request.shape.fit_run(&layout.first, blocks, count, &batch.request.options, fits)


cdef int fit_range(
    Batch* batch, const Layout* layout, Py_ssize_t origin, Py_ssize_t group, Py_ssize_t stop
) except -1 nogil:
    """Fit some of a layout's groups. Its first is the batch's group `origin`."""
    cdef bint in_runs = not (
        batch.inliers != NULL or batch.has_long_numbers or batch.request.shape.fit_run == NULL
    )
    cdef uint8_t* inliers = NULL
    cdef Py_ssize_t size
    cdef int count, i
    cdef Fit fits[RUN]
    cdef Points views[RUN]
    memset(fits, 0, sizeof(fits))
    if batch.inliers != NULL:
        inliers = batch.inliers + points_before(&batch.layout, origin)
    for i in range(0 if layout.is_plain else min(stop - group, <Py_ssize_t>RUN)):
        views[i] = layout.first
    while group < stop:
        if layout.offsets != NULL:
            prefetch(layout.offsets + group + 8 * RUN)
        count = count_run(layout, group, stop, &size)
        if not in_runs or size > BLOCK or fit_together(
            batch, layout, group, count, size, views, fits
        ):
            for i in range(count):
                fit_alone(batch, layout, group + i, &fits[i], inliers)
        for i in range(count):
            if fits[i].status == Status.BAD_VALUE:
                batch.has_bad_value = True
            if fits[i].status:
                blank(&fits[i])
                fits[i].status = public_status(fits[i].status)
        write_rows(batch.out, origin + group, count, fits)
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
    if width <= 1 or batch.has_long_numbers:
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
    cdef double each = (50 + 0.3 * points) * batch.request.shape.cost
    return batch.groups * (20_000 + 8 * each if batch.request.options.robust else each)


cdef bint has_long_numbers(const Layout* layout, Py_ssize_t groups) noexcept:
    """Go by the first and the last group that have points."""
    cdef Points points = layout.first
    cdef Py_ssize_t group
    cdef Start start
    cdef int end
    for end in range(2 if may_be_long(&points) else 0):
        for group in range(groups):
            view_group(layout, groups - 1 - group if end else group, &points)
            start = first_point(&points)
            if start == Start.LONG_POINT:
                return True
            if start == Start.SHORT_POINT:
                break
    return False


cdef class Plan:
    """Checked options, ready to run on groups of points. The arguments are as for `prepare`."""

    cdef Descriptor descriptor
    cdef Request request

    def __init__(
        self, Descriptor descriptor not None, bint is_cloud, method, weights, tuple errors,
        constraint, robust, threshold, nan_policy, seed, /,
    ):
        self.descriptor = descriptor
        prepare(
            &self.request, descriptor, is_cloud, method, weights, errors, constraint, robust,
            threshold, nan_policy, seed,
        )

    @property
    def method(self):
        return self.descriptor.methods[self.request.options.method]

    @property
    def nan_policy(self):
        return "omit" if self.request.omit else "raise"

    def run(self, groups, /):
        """Fit every group of a `grouping.Groups`; return the Table, and the inliers or None."""
        cdef Table table = new_table(self.descriptor, groups.shape)
        cdef bint robust = self.request.options.robust
        cdef cnp.ndarray x = groups.columns[0]
        cdef Batch batch
        cdef double nanoseconds
        cdef Py_ssize_t tasks
        table.allocate(
            self.descriptor.derivable(&self.request.options, self.request.extras)
            | (self.descriptor.vote_column if robust else self.descriptor.robust_columns),
            0,
        )
        inliers = np.empty((<object>x).shape, bool) if robust else None
        self.view(&batch.layout, groups, groups.offsets)
        batch.request = self.request
        batch.groups = table.size
        batch.out = &table.columns
        batch.inliers = NULL if inliers is None else <uint8_t*>cnp.PyArray_DATA(inliers)
        batch.has_long_numbers = has_long_numbers(&batch.layout, batch.groups)
        batch.has_bad_value = False
        if batch.groups:
            nanoseconds = nanoseconds_of(&batch, cnp.PyArray_SIZE(x) / <double>batch.groups)
            batch.per_task = <Py_ssize_t>(batch.groups * TASK_NANOSECONDS / nanoseconds) + 1
            tasks = (batch.groups - 1) // batch.per_task + 1
            if tasks == 1 and nanoseconds < TASK_NANOSECONDS:  # too short to give up the GIL
                fit_groups(&batch, 0)
            else:
                with nogil:
                    run_tasks(fit_groups, &batch, tasks, nanoseconds)
        if batch.has_bad_value:
            is_bad = table.column("status") == public_status(Status.BAD_VALUE)
            self.raise_bad_value(groups, np.argmax(is_bad))
        return table, inliers

    cdef int view(self, Layout* layout, stack, offsets) except -1:
        cdef int dimension = self.request.shape.dimension
        lay_out(layout, dimension, stack.columns, stack.masks, offsets, self.request.omit)
        return 0

    cdef int raise_bad_value(self, groups, Py_ssize_t group) except -1:
        cdef Layout layout
        cdef Points points
        if groups.source is not None:  # name the index that the caller knows
            self.view(&layout, groups.source, None)
            return raise_fault(&layout.first, "")
        self.view(&layout, groups, groups.offsets)
        points = layout.first
        view_group(&layout, group, &points)
        place = ", ".join(map(str, np.unravel_index(group, groups.shape)))
        return raise_fault(&points, f" of group {place}" if place else "")
