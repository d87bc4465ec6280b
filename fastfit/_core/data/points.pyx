"""Read points a block at a time, and make passes over them.

Kernels see only float64 points that take part: everything else is converted or left out here.
"""

from libc.float cimport DBL_EPSILON, DBL_MAX, FLT_EPSILON
from libc.math cimport NAN, ldexp
from libc.string cimport memcpy, memset

from fastfit._core.base.types cimport Status
from fastfit._core.base.workers cimport check_interrupt, run_tasks
from fastfit._kernels.dispatch cimport kernel_table
from fastfit._kernels.point_table cimport (
    BLOCK,
    LEAST_POSITIVE,
    PADDED,
    PLANE,
    SPACE,
    WEIGHTED,
    columns_of,
    weights_of,
)

kernels = (<const PointKernels*>kernel_table("points"))[0]

cdef enum:
    # A long pass is cut into parts by its length alone, so threads cannot change its bits.
    SHORTEST_PART = 64 * BLOCK
    MOST_PARTS = 64
    UNINTERRUPTED = 1024 * BLOCK  # points between checks for Ctrl-C


cdef double precision(const Column* column) noexcept nogil:
    """Return the relative error of a value that was computed and then stored in this column."""
    if column.stored == Kind.FLOAT32:
        return FLT_EPSILON
    if column.stored == Kind.FLOAT16:
        return 1.0 / 1024
    return 4 * DBL_EPSILON


cdef inline const double* fetch(
    const Column* column, Py_ssize_t start, int count, double* room
) noexcept nogil:
    if is_plain(column):
        return <const double*>column.data + start
    kernels.convert(column, start, count, room)
    return room


cdef inline bint is_interleaved(const Points* points, int dimension) noexcept nogil:
    """Whether the points are one contiguous array of this many columns."""
    cdef const Column* x = &points.values[X]
    cdef const Column* other
    cdef int axis
    if points.dimension != dimension or x.stride != dimension * x.size or x.awkward or x.origin:
        return False
    for axis in range(1, dimension):
        other = &points.values[axis]
        if other.data != x.data + axis * x.size or other.stride != x.stride:
            return False
        if other.kind != x.kind or other.awkward or other.origin:
            return False
    return True


cdef inline const char* start_block(
    const Points* points, Py_ssize_t start, Block* block
) noexcept nogil:
    block.start = start
    block.count = <int>min(points.count - start, <Py_ssize_t>BLOCK)
    block.dimension = points.dimension
    block.extras = points.extras
    block.pairs = NULL
    block.pair_kind = points.values[X].kind
    return points.values[X].data + start * points.values[X].stride


cdef inline bint is_scaled(const Scale* scale) noexcept nogil:
    return scale != NULL and (scale.x or scale.y or scale.weight)


cdef inline void fetch_block(
    const Points* points, Py_ssize_t start, Buffer* buffer, int used, Block* block
) noexcept nogil:
    cdef const char* first = start_block(points, start, block)
    cdef int count = block.count
    cdef double* x = buffer.values[X] + used
    cdef int converted = 0
    cdef int column
    if is_interleaved(points, PLANE):
        converted = PLANE * kernels.convert_pairs(first, block.pair_kind, count, x, x + PADDED)
    elif is_interleaved(points, SPACE):
        converted = SPACE * kernels.convert_triples(first, block.pair_kind, count, x)
    for column in range(converted):
        block.values[column] = buffer.values[column] + used
    for column in range(converted, count_columns(points)):
        block.values[column] = fetch(
            &points.values[column], start, count, buffer.values[column] + used
        )


cdef void flag_unmasked(const Points* points, const Block* block, uint8_t* keep) noexcept nogil:
    cdef const char* mask
    cdef Py_ssize_t stride, i
    cdef Py_ssize_t count = block.count
    cdef int k
    for k in range(points.mask_count):
        stride = points.masks[k].stride
        mask = points.masks[k].data + block.start * stride
        for i in range(count):
            keep[i] &= mask[i * stride] == 0


cdef int select(const Points* points, Buffer* buffer, int used, Block* block) noexcept nogil:
    """Drop the points that are unflagged, masked, omitted or weightless."""
    cdef uint8_t* keep = buffer.keep
    cdef const double* weights = weights_of(block)
    cdef bint dropping = points.keep != NULL or points.mask_count > 0
    cdef int count = block.count
    cdef int column, i
    if points.keep != NULL:
        memcpy(keep, points.keep + block.start, count)
    else:
        memset(keep, 1, count)
    flag_unmasked(points, block, keep)
    if points.omit:
        for column in range(columns_of(block)):
            if not kernels.all_within(block.values[column], count, -DBL_MAX, DBL_MAX):
                kernels.keep_within(block.values[column], count, -DBL_MAX, DBL_MAX, keep)
                dropping = True
    if block.extras == WEIGHTED and not kernels.all_within(
        weights, count, LEAST_POSITIVE, DBL_MAX
    ):
        if not kernels.all_within(weights, count, 0, DBL_MAX):
            for i in range(count):
                if keep[i] and not 0 <= weights[i] <= DBL_MAX:
                    return Status.BAD_VALUE
        kernels.keep_within(weights, count, LEAST_POSITIVE, DBL_MAX, keep)
        dropping = True
    if dropping:
        for column in range(columns_of(block)):
            block.count = kernels.compact(
                block.values[column], keep, count, buffer.values[column] + used
            )
            block.values[column] = buffer.values[column] + used
    return Status.OK


cdef void shrink(Block* block, int column, int exponent, Buffer* buffer) noexcept nogil:
    cdef double factor = ldexp(1, -exponent)
    cdef int i
    for i in range(block.count):
        buffer.values[column][i] = block.values[column][i] * factor
    block.values[column] = buffer.values[column]


cdef int read_block(
    const Points* points, Py_ssize_t start, const Scale* scale, Buffer* buffer, Block* block
) noexcept nogil:
    """Read the points that take part, from up to BLOCK of the input. `scale` may be NULL."""
    cdef int column
    fetch_block(points, start, buffer, 0, block)
    if is_selective(points) and select(points, buffer, 0, block):
        return Status.BAD_VALUE
    if is_scaled(scale):
        shrink(block, X, scale.x, buffer)
        for column in range(Y, block.dimension):
            shrink(block, column, scale.y, buffer)
        if block.extras == WEIGHTED:
            shrink(block, block.dimension, scale.weight, buffer)
    return Status.OK


cdef int read_run(
    const Points* groups, int count, Buffer* buffer, Block* blocks
) noexcept nogil:
    """Read groups that fit in a block together, side by side; return whether a weight is bad."""
    cdef int used = 0
    cdef int i
    for i in range(count):
        fetch_block(&groups[i], 0, buffer, used, &blocks[i])
        if is_selective(&groups[i]) and select(&groups[i], buffer, used, &blocks[i]):
            return Status.BAD_VALUE
        used += groups[i].count
    return Status.OK


cdef void read_in_place(
    const Points* points, Py_ssize_t start, Buffer* buffer, Block* block
) noexcept nogil:
    """Read every point, for an output that has one entry each.

    If there are masks, a masked point's x is NaN and the buffer's `keep` flags the others.
    """
    cdef int i
    fetch_block(points, start, buffer, 0, block)
    if points.mask_count:
        memset(buffer.keep, 1, block.count)
        flag_unmasked(points, block, buffer.keep)
        for i in range(block.count):
            buffer.values[X][i] = block.values[X][i] if buffer.keep[i] else NAN
        block.values[X] = buffer.values[X]


cdef void convert_if_short(Points* points, Buffer* buffer) noexcept nogil:
    """If the points fit in the buffer, view them there, so that many passes convert them once."""
    cdef Block block
    cdef int column
    if points.count <= BLOCK:
        fetch_block(points, 0, buffer, 0, &block)
        for column in range(count_columns(points)):
            points.values[column] = plain_column(block.values[column])


cdef inline int sweep_range(
    const Points* points, const Scale* scale, const Pass* loop, const void* settings,
    Py_ssize_t start, Py_ssize_t stop, void* state,
) except -1 nogil:
    cdef Buffer buffer
    cdef Block block
    cdef bint as_pairs = (
        loop.reading == Reading.SELECTED_OR_PAIRS
        and is_interleaved(points, PLANE)
        and points.values[X].kind <= Kind.FLOAT32
        and not (is_selective(points) or is_scaled(scale))
    )
    memset(state, 0, loop.size)
    while start < stop:
        if as_pairs:
            block.pairs = start_block(points, start, &block)
        elif loop.reading == Reading.IN_PLACE:
            read_in_place(points, start, &buffer, &block)
        elif read_block(points, start, scale, &buffer, &block):
            return Status.BAD_VALUE
        if block.count:
            loop.step(&block, settings, state)
        start += BLOCK
        if start % UNINTERRUPTED == 0:
            check_interrupt()
    return Status.OK


cdef Py_ssize_t part_length(Py_ssize_t count) noexcept nogil:
    return max(<Py_ssize_t>SHORTEST_PART, (count // MOST_PARTS // BLOCK + 1) * BLOCK)


cdef struct LongSweep:
    const Points* points
    const Scale* scale
    const Pass* loop
    const void* settings
    Py_ssize_t length  # of a part
    double states[MOST_PARTS][MAX_STATE]


cdef int sweep_part(void* context, Py_ssize_t part) except -1 nogil:
    cdef LongSweep* job = <LongSweep*>context
    cdef Py_ssize_t start = part * job.length
    cdef Py_ssize_t stop = min(start + job.length, job.points.count)
    return sweep_range(job.points, job.scale, job.loop, job.settings, start, stop, job.states[part])


cdef int sweep_parts(
    const Points* points, const Scale* scale, const Pass* loop, const void* settings, void* state
) except -1 nogil:
    cdef LongSweep job
    cdef Py_ssize_t parts, part
    cdef size_t i
    if loop.size > sizeof(job.states[0]):
        with gil:
            raise AssertionError("a pass accumulates more than MAX_STATE")
    job.points = points
    job.scale = scale
    job.loop = loop
    job.settings = settings
    job.length = part_length(points.count)
    parts = (points.count - 1) // job.length + 1
    if run_tasks(sweep_part, &job, parts, loop.nanoseconds * points.count):
        return Status.BAD_VALUE
    memcpy(state, job.states[0], loop.size)
    for part in range(1, parts):
        if loop.merge != NULL:
            loop.merge(state, job.states[part])
        else:
            for i in range(loop.size // sizeof(double)):
                (<double*>state)[i] += job.states[part][i]
    return Status.OK


cdef int sweep(
    const Points* points, const Scale* scale, const Pass* loop, const void* settings, void* state
) except -1 nogil:
    """Make one pass over the points, and leave what it accumulated in `state`."""
    if points.count > SHORTEST_PART:
        return sweep_parts(points, scale, loop, settings, state)
    return sweep_range(points, scale, loop, settings, 0, points.count, state)


cdef void add_extent(const Block* block, const void* _settings, void* state) noexcept nogil:
    cdef Extent* extent = <Extent*>state
    cdef int column
    for column in range(columns_of(block)):
        if extent.count == 0:
            extent.low[column] = extent.high[column] = block.values[column][0]
        extent.faults += not kernels.span(
            block.values[column], block.count, &extent.low[column], &extent.high[column]
        )
    extent.count += block.count


cdef void merge_extents(void* state, const void* other) noexcept nogil:
    cdef Extent* extent = <Extent*>state
    cdef const Extent* part = <const Extent*>other
    cdef int column
    if extent.count == 0:
        extent[0] = part[0]
    elif part.count:
        extent.count += part.count
        extent.faults += part.faults
        for column in range(MAX_COLUMNS):
            extent.low[column] = min(extent.low[column], part.low[column])
            extent.high[column] = max(extent.high[column], part.high[column])


cdef Pass EXTENT_PASS = Pass(add_extent, merge_extents, sizeof(Extent), 0.4, Reading.SELECTED)


cdef int find_extent(const Points* points, Extent* extent) except -1 nogil:
    """Count the points that take part, check that they are finite, and find their ranges."""
    if sweep(points, NULL, &EXTENT_PASS, NULL, extent) or extent.faults:
        return Status.BAD_VALUE
    return Status.OK
