"""Run the single fit's solver over many groups of points, in place and on several threads."""

import numpy as np

cimport numpy as cnp
from libc.math cimport NAN, isnan
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

from fastfit._core.base.lists cimport allocate
from fastfit._core.base.types cimport Fit, Options, Points, RunFitter, Status, public_status
from fastfit._core.base.workers cimport Task, run_tasks
from fastfit._core.data.faults cimport raise_group_fault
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
from fastfit._core.results.table cimport Table, blank, new_table, write_rows
from fastfit._core.shapes.columns cimport Columns, Shared, shared_column, stored_at
from fastfit._core.shapes.descriptor cimport Descriptor, RowFitter, Shortcut
from fastfit._kernels.point_table cimport BLOCK, RUN, UNWEIGHTED, Block, Column, columns_of
from fastfit._kernels.prefetch cimport prefetch

cnp.import_array()

# A task is a run of groups that takes about this long: short enough to share out evenly.
cdef double TASK_NANOSECONDS = 1e5
# A shortcut's tasks take groups in multiples of this, which fill its tiles.
cdef Py_ssize_t SHORTCUT_GROUPS = 512
# If a shortcut leaves more rows of a run unfinished than this, the whole run is fitted again.
cdef int FEW_LEFT = RUN // 4


cdef struct Batch:
    Layout layout
    Request request
    Py_ssize_t groups, per_task
    const Columns* out
    RowFitter fit_rows  # or NULL
    void* shortcut
    bint has_gaps  # a shortcut has run, and left some rows unfinished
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
    cdef const Points* first = &layout.first
    cdef const int64_t* offsets = layout.offsets
    cdef const double* start
    cdef Py_ssize_t step
    cdef Column column
    cdef int i, slot
    for i in range(count):
        blocks[i].count = points_before(layout, group + i + 1) - points_before(layout, group + i)
    for slot in range(first.dimension):
        start = <const double*>first.values[slot].data
        if offsets != NULL:
            for i in range(count):
                blocks[i].values[slot] = start + offsets[group + i]
        elif layout.axes == 1:
            step = layout.strides[0][slot] // <Py_ssize_t>sizeof(double)
            for i in range(count):
                blocks[i].values[slot] = start + (group + i) * step
        else:
            for i in range(count):
                shift_column(layout, slot, &first.values[slot], group + i, &column)
                blocks[i].values[slot] = <const double*>column.data


cdef inline bint read_groups(
    const Layout* layout, Py_ssize_t group, int count, Py_ssize_t size, Points* views,
    Buffer* buffer, Block* blocks,
) noexcept nogil:
    """Read a run of short groups; return false if a weight is bad."""
    cdef int i
    if layout.is_plain:
        point_at_run(layout, group, count, blocks)
    elif not (
        layout.is_consecutive and slice_run(layout, group, count, size, views, buffer, blocks)
    ):
        for i in range(count):
            view_group(layout, group + i, &views[i])
        return not read_run(views, count, buffer, blocks)
    return True


cdef inline bint is_left(const Batch* batch, Py_ssize_t row) noexcept nogil:
    """Whether a shortcut left this row unfinished."""
    return isnan(stored_at(shared_column(batch.out, Shared.SQUARES), row))


cdef inline int count_left(const Batch* batch, Py_ssize_t row, int count) noexcept nogil:
    cdef int left = 0
    cdef int i
    for i in range(count):
        left += is_left(batch, row + i)
    return left


cdef void store_fits(Batch* batch, Py_ssize_t row, int count, Fit* fits) noexcept nogil:
    cdef int i
    for i in range(count):
        if fits[i].status == Status.BAD_VALUE:
            batch.has_bad_value = True
        if fits[i].status:
            blank(&fits[i])
            fits[i].status = public_status(fits[i].status)
    write_rows(batch.out, row, count, fits)


cdef int fit_range(
    Batch* batch, const Layout* layout, Py_ssize_t origin, Py_ssize_t group, Py_ssize_t stop
) except -1 nogil:
    """Fit some of a layout's groups. Its first is the batch's group `origin`."""
    cdef const Options* options = &batch.request.options
    cdef RunFitter fit_run = batch.request.shape.fit_run
    cdef bint in_runs = not (options.robust or batch.has_long_numbers or fit_run == NULL)
    cdef uint8_t* inliers = NULL
    cdef bint is_read, has_gaps
    cdef Py_ssize_t size, row
    cdef int count, i
    cdef Points views[RUN]
    cdef Block blocks[RUN]
    cdef Fit fits[RUN]
    cdef Buffer buffer
    memset(fits, 0, sizeof(fits))
    for i in range(RUN):
        blocks[i].dimension, blocks[i].extras = layout.first.dimension, UNWEIGHTED
        blocks[i].pairs = NULL
    if batch.inliers != NULL:
        inliers = batch.inliers + points_before(&batch.layout, origin)
    for i in range(0 if layout.is_plain else min(stop - group, <Py_ssize_t>RUN)):
        views[i] = layout.first
    while group < stop:
        if layout.offsets != NULL:
            prefetch(layout.offsets + group + 8 * RUN)
        count, row = count_run(layout, group, stop, &size), origin + group
        has_gaps = batch.has_gaps and count_left(batch, row, count) <= FEW_LEFT
        is_read = not has_gaps and in_runs and size <= BLOCK and read_groups(
            layout, group, count, size, views, &buffer, blocks
        )
        if is_read and count == RUN and batch.fit_rows != NULL:
            if not batch.fit_rows(&layout.first, blocks, options, batch.out, row):
                group += count
                continue
            has_gaps = count_left(batch, row, count) <= FEW_LEFT
        if not has_gaps and is_read and not fit_run(&layout.first, blocks, count, options, fits):
            store_fits(batch, row, count, fits)
        else:
            for i in range(count):
                if not has_gaps or is_left(batch, row + i):
                    fit_alone(batch, layout, group + i, fits, inliers)
                    store_fits(batch, row + i, 1, fits)
        group += count
    return 0


cdef int take_shortcut(void* context, Py_ssize_t task) except -1 nogil:
    """The last task takes the remainder too, since a shortcut needs a full vector of groups."""
    cdef Batch* batch = <Batch*>context
    cdef Py_ssize_t row = task * batch.per_task
    cdef Py_ssize_t count = batch.groups - row
    if (<Shortcut>batch.shortcut).fit_rows(
        batch.out, row, batch.per_task if count >= 2 * batch.per_task else count
    ):
        batch.has_gaps = True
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
            count = <int>min(width, stop - group)
            if batch.has_gaps and not count_left(batch, group, count):
                group += count
                continue
            count = gather_tile(&batch.layout, group, count, room, &tile)
            fit_range(batch, &tile, group, 0, count)
            group += count
    finally:
        free(room)
    return 0


cdef double nanoseconds_of(const Batch* batch, double points) noexcept:
    """Guess the whole job's time, which decides only how it is shared out."""
    cdef double each = (50 + 0.3 * points) * batch.request.shape.cost
    return batch.groups * (20_000 + 8 * each if batch.request.options.robust else each)


cdef int share_out(Task task, Batch* batch, Py_ssize_t tasks, double nanoseconds) except -1:
    if tasks == 1 and nanoseconds < TASK_NANOSECONDS:  # too short to give up the GIL
        return task(batch, 0)
    with nogil:
        run_tasks(task, batch, tasks, nanoseconds)
    return 0


cdef inline Py_ssize_t groups_a_task(
    const Batch* batch, double nanoseconds, Py_ssize_t multiple
) noexcept:
    cdef Py_ssize_t groups = <Py_ssize_t>(batch.groups * TASK_NANOSECONDS / nanoseconds) + 1
    return groups if groups < multiple // 2 else (groups + multiple - 1) // multiple * multiple


cdef bint has_long_numbers(const Layout* layout, Py_ssize_t groups) noexcept:
    """Whether coordinates pass 2^53, judging by the first and last groups that have points."""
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


cdef int run_shortcut(
    Batch* batch, Shortcut shortcut, Table table, uint64_t left_out, Py_ssize_t points
) except -1:
    cdef int squares = table.columns.count - <int>Shared.SHARED_COLUMNS + <int>Shared.SQUARES
    cdef double nanoseconds = shortcut.nanoseconds * points
    table.allocate(left_out, ~(shortcut.varying | <uint64_t>1 << squares))
    write_rows(&table.columns, 0, 1, &shortcut.common)
    batch.out, batch.shortcut = &table.columns, <void*>shortcut
    batch.per_task = max(groups_a_task(batch, nanoseconds, SHORTCUT_GROUPS), SHORTCUT_GROUPS)
    return share_out(take_shortcut, batch, max(batch.groups // batch.per_task, 1), nanoseconds)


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

    def run(self, groups, /):
        """Fit every group of a `grouping.Groups`; return the Table, and the inliers or None."""
        cdef const Options* options = &self.request.options
        cdef Table table = new_table(self.descriptor, groups.shape)
        cdef cnp.ndarray x = groups.columns[0]
        cdef int dimension = self.request.shape.dimension
        cdef Shortcut shortcut = None
        cdef Batch batch
        cdef double nanoseconds
        cdef uint64_t left_out = self.descriptor.derivable(options, self.request.extras) | (
            self.descriptor.vote_column if options.robust else self.descriptor.robust_columns
        )
        inliers = np.empty((<object>x).shape, bool) if options.robust else None
        lay_out(
            &batch.layout, dimension, groups.columns, groups.masks, groups.offsets,
            self.request.omit,
        )
        batch.request = self.request
        batch.groups = table.size
        batch.inliers = NULL if inliers is None else <uint8_t*>cnp.PyArray_DATA(inliers)
        batch.fit_rows = self.descriptor.row_fitter(options, self.request.extras)
        batch.has_bad_value = batch.has_gaps = False
        batch.has_long_numbers = has_long_numbers(&batch.layout, batch.groups)
        if not batch.has_long_numbers:
            shortcut = self.descriptor.shortcut(options, &batch.layout)
        if shortcut is None:
            table.allocate(left_out, 0)
        else:
            run_shortcut(&batch, shortcut, table, left_out, cnp.PyArray_SIZE(x))
            if not batch.has_gaps:
                return table, inliers
            table = table.spread_out() if ~shortcut.varying else table
        batch.out = &table.columns
        if batch.groups:
            nanoseconds = nanoseconds_of(&batch, cnp.PyArray_SIZE(x) / <double>batch.groups)
            batch.per_task = groups_a_task(&batch, nanoseconds, RUN)
            share_out(fit_groups, &batch, (batch.groups - 1) // batch.per_task + 1, nanoseconds)
        if batch.has_bad_value:
            is_bad = table.column("status") == public_status(Status.BAD_VALUE)
            raise_group_fault(groups, np.argmax(is_bad), dimension, self.request.omit)
        return table, inliers
