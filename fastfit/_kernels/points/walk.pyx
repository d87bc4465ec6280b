# The loops that feed a block to a kernel's step, a vector at a time.
# Steps are inlined, so their sums live in registers and a weight of one costs nothing.
from fastfit._kernels.point_table cimport (
    WEIGHTED,
    Block,
    Kind,
    X,
    Y,
    columns_of,
    value_at,
    weights_of,
)
from fastfit._kernels.prefetch cimport prefetch

ctypedef void (*PointStep)(const void* constants, void* sums, vec x, vec y, vec w) noexcept nogil
ctypedef void (*ValueStep)(void* state, int index, vec value) noexcept nogil

cdef enum Layout:
    COLUMNS
    WEIGHTED_COLUMNS
    PAIRS
    FLOAT_PAIRS

cdef enum:
    # Bytes. Prefetching this far ahead keeps memory busy while a block's sums are being merged.
    AHEAD = 3072


cdef inline vec lanes_at(const double* values, int index, int left) noexcept nogil:
    """Load up to `left` values. Spare lanes repeat the first."""
    if left >= LANES:
        return load(values + index)
    return load_first(values + index, left, splat(values[index]))


cdef inline void step_vector(
    const Block* block, Layout layout, Py_ssize_t i, PointStep step, const void* constants,
    void* sums,
) noexcept nogil:
    cdef vec w = splat(1)
    cdef vec x = w
    cdef vec y = w
    if layout == Layout.PAIRS:
        load_pairs(<const double*>block.pairs + 2 * i, &x, &y)
    elif layout == Layout.FLOAT_PAIRS:
        load_float_pairs(<const float*>block.pairs + 2 * i, &x, &y)
    else:
        x = load(block.values[X] + i)
        y = load(block.values[Y] + i)
    if layout == Layout.WEIGHTED_COLUMNS:
        w = load(weights_of(block) + i)
    step(constants, sums, x, y, w)


cdef inline void prefetch_points(const void* start, int size) noexcept nogil:
    """Prefetch two vectors' worth of points that each take `size` bytes."""
    cdef int line
    for line in range((2 * LANES * size + 63) // 64):
        prefetch(<const char*>start + 64 * line)


cdef inline void prefetch_block(const Block* block, Layout layout, Py_ssize_t i) noexcept nogil:
    if layout == Layout.PAIRS:
        prefetch_points(block.pairs + 16 * i + 2 * AHEAD, 16)
    elif layout == Layout.FLOAT_PAIRS:
        prefetch_points(block.pairs + 8 * i + 2 * AHEAD, 8)
    else:
        prefetch_points(<const char*>(block.values[X] + i) + AHEAD, 8)
        prefetch_points(<const char*>(block.values[Y] + i) + AHEAD, 8)
    if layout == Layout.WEIGHTED_COLUMNS:
        prefetch_points(<const char*>(weights_of(block) + i) + AHEAD, 8)


cdef inline void step_tail(
    const Block* block, Layout layout, int i, PointStep step, const void* constants, void* sums
) noexcept nogil:
    """Spare lanes repeat a real point, with no weight."""
    cdef int left = block.count - i
    cdef double xs[LANES]
    cdef double ys[LANES]
    cdef vec x, y, w
    cdef int lane
    if layout >= Layout.PAIRS:
        for lane in range(LANES):
            xs[lane] = value_at(block, X, i + min(lane, left - 1))
            ys[lane] = value_at(block, Y, i + min(lane, left - 1))
        x = load(xs)
        y = load(ys)
    else:
        x = load_first(block.values[X] + i, left, splat(block.values[X][0]))
        y = load_first(block.values[Y] + i, left, splat(block.values[Y][0]))
    if layout == Layout.WEIGHTED_COLUMNS:
        w = load_first(weights_of(block) + i, left, splat(0))
    else:
        w = first_ones(left)
    step(constants, sums, x, y, w)


cdef inline void walk_layout(
    const Block* block, Layout layout, PointStep step, const void* constants, void* even, void* odd
) noexcept nogil:
    """Add alternate vectors to `even` and `odd`: a light step needs both to hide its latency."""
    cdef Py_ssize_t count = block.count
    cdef Py_ssize_t i = 0
    while i + 2 * LANES <= count:
        prefetch_block(block, layout, i)
        step_vector(block, layout, i, step, constants, even)
        step_vector(block, layout, i + LANES, step, constants, odd)
        i += 2 * LANES
    if LANES > 2 and layout == Layout.COLUMNS and even != odd:
        # For a light step, two masked vectors cost less than a mispredicted branch.
        prefetch_block(block, layout, i)
        if i < count:
            step_tail(block, layout, i, step, constants, even)
            step_tail(block, layout, i + LANES, step, constants, odd)
        return
    if i + LANES <= count:
        step_vector(block, layout, i, step, constants, even)
        i += LANES
    elif even != odd and i < count:  # as above, so that every layout gives the same bits
        step_tail(block, layout, i, step, constants, even)
        return
    if i < count:
        step_tail(block, layout, i, step, constants, odd)


cdef inline void walk_points(
    const Block* block, PointStep step, const void* constants, void* even, void* odd
) noexcept nogil:
    if block.extras == WEIGHTED:
        walk_layout(block, Layout.WEIGHTED_COLUMNS, step, constants, even, odd)
    else:
        walk_layout(block, Layout.COLUMNS, step, constants, even, odd)


cdef inline void walk_points_or_pairs(
    const Block* block, PointStep step, const void* constants, void* even, void* odd
) noexcept nogil:
    if block.pairs == NULL:
        walk_points(block, step, constants, even, odd)
    elif block.pair_kind == Kind.FLOAT32:
        walk_layout(block, Layout.FLOAT_PAIRS, step, constants, even, odd)
    else:
        walk_layout(block, Layout.PAIRS, step, constants, even, odd)


cdef inline void cut_strip(const Block* block, int start, int length, Block* strip) noexcept nogil:
    """Move a copy of the block to a stretch of it."""
    cdef int i
    strip.count = min(block.count - start, length)
    if block.pairs != NULL:
        strip.pairs = block.pairs + start * (8 if block.pair_kind == Kind.FLOAT32 else 16)
    else:
        for i in range(columns_of(block)):
            strip.values[i] = block.values[i] + start


cdef inline void walk_values(
    const double* values, int count, double filler, ValueStep step, void* state
) noexcept nogil:
    """Step through one array; spare lanes hold `filler`."""
    cdef Py_ssize_t i = 0
    while i + 2 * LANES <= count:
        step(state, i, load(values + i))
        step(state, i + LANES, load(values + i + LANES))
        i += 2 * LANES
    if i + LANES <= count:
        step(state, i, load(values + i))
        i += LANES
    if i < count:
        step(state, i, load_first(values + i, count - i, splat(filler)))


cdef inline void clear_vectors(vec* vectors, int count) noexcept nogil:
    cdef int i
    for i in range(count):
        vectors[i] = splat(0)


cdef inline void add_totals(const vec* vectors, int count, double* out) noexcept nogil:
    cdef int i = 0
    while i + LANES <= count:
        store(out + i, load(out + i) + totals(vectors + i))
        i += LANES
    while i < count:
        out[i] += total(vectors[i])
        i += 1
