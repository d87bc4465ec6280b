"""Draw the sample of points on which models are tried, and size it up."""

from libc.float cimport FLT_EPSILON
from libc.math cimport fabs, hypot, sqrt
from libc.string cimport memcpy

from fastfit._core.base.random cimport random_below
from fastfit._core.base.types cimport Status
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.data.points cimport Extent, find_extent, kernels, read_block
from fastfit._kernels.point_table cimport (
    BLOCK,
    SIGMA_X,
    SIGMA_Y,
    UNWEIGHTED,
    WEIGHTED,
    Extras,
    X,
    Y,
    columns_of,
)

cdef enum:
    PAIRS = 64  # of points, whose distances give the reach

# Three quarters of the distances in a uniform interval are under its half-width. In a square they
# are under its half-width divided by this.
cdef double REACH_QUANTILE = 0.75
cdef double SQUARE_FACTOR = 0.71
# A coordinate whose own rounding exceeds this share of the core is a stray, such as 1e30 for
# "no echo", and says nothing of how finely the others are stored.
cdef double STRAY_ROUNDING = 1e-4
# Strays can be most of the points. So a low quantile of the distances bounds the core of the cloud,
# at this many times itself, and its whole at that many.
cdef double CORE_QUANTILE = 0.12
cdef double CORE_SPAN = 30
cdef double STRAY_SPAN = 1e6


cdef struct Sizes:
    double wide, core


cdef inline void point_at_storage(
    Pool* pool, int dimension, Extras extras, int count
) noexcept nogil:
    cdef int column
    pool.block.dimension = dimension
    pool.block.extras = UNWEIGHTED if extras == WEIGHTED else extras
    pool.block.count = count
    pool.block.start = 0
    pool.block.pairs = NULL
    for column in range(columns_of(&pool.block)):
        pool.block.values[column] = pool.storage.values[column]


cdef void shuffle_front(Pool* pool, uint64_t* random) noexcept nogil:
    cdef double* values
    cdef int i, j, column
    for i in range(SCORED):
        j = i + random_below(random, pool.block.count - i)
        for column in range(columns_of(&pool.block)):
            values = pool.storage.values[column]
            values[i], values[j] = values[j], values[i]


cdef inline Py_ssize_t draw_rank(Py_ssize_t total, int slot, uint64_t* random) noexcept nogil:
    """Draw one from the slot's share of the points, so that ranks rise and none repeats."""
    cdef Py_ssize_t first = total * slot // BLOCK
    return first + random_below(random, total * (slot + 1) // BLOCK - first)


cdef int fill_pool(const Points* points, uint64_t* random, Pool* pool) except -1 nogil:
    cdef Extent extent
    cdef Buffer buffer
    cdef Block block
    cdef Py_ssize_t start = 0
    cdef Py_ssize_t seen = 0
    cdef Py_ssize_t total, rank
    cdef int slot = 0
    cdef int column
    if find_extent(points, &extent):
        return Status.BAD_VALUE
    total = <Py_ssize_t>extent.count
    point_at_storage(pool, points.dimension, points.extras, min(total, <Py_ssize_t>BLOCK))
    rank = draw_rank(total, 0, random) if total > BLOCK else 0
    while slot < pool.block.count and start < points.count:
        read_block(points, start, NULL, &buffer, &block)
        if total <= BLOCK:
            for column in range(columns_of(&pool.block)):
                memcpy(pool.storage.values[column] + slot, block.values[column], block.count * 8)
            slot += block.count
        else:
            while slot < BLOCK and rank < seen + block.count:
                for column in range(columns_of(&pool.block)):
                    pool.storage.values[column][slot] = block.values[column][rank - seen]
                slot += 1
                rank = draw_rank(total, slot, random)
            check_interrupt()
        seen += block.count
        start += BLOCK
    if pool.block.count > SCORED:
        shuffle_front(pool, random)
    return Status.OK


cdef void select_pool(const Block* source, const uint8_t* keep, Pool* target) noexcept nogil:
    """Copy the flagged points; `source` may be the target's own block."""
    cdef int count = 0
    cdef int column
    for column in range(columns_of(source)):
        count = kernels.compact(
            source.values[column], keep, source.count, target.storage.values[column]
        )
    point_at_storage(target, source.dimension, source.extras, count)


cdef double quantile(double* values, int count, double share) noexcept nogil:
    """Select by partitioning without branches, which reorders the values."""
    cdef int wanted = <int>(share * count)
    cdef int low = 0
    cdef int high = count
    cdef int below, i
    cdef double pivot, value
    while low < high:
        pivot = values[(low + high) // 2]
        high -= 1
        values[(low + high + 1) // 2], values[high] = values[high], pivot
        below = low
        for i in range(low, high):
            value = values[i]
            values[i] = values[below]
            values[below] = value
            below += value < pivot
        if wanted == below:
            return pivot
        if wanted < below:
            high = below
        else:
            low = below
            wanted -= 1
    return 0


cdef Sizes typical_distances(const double* x, const double* y, int count) noexcept nogil:
    """Size up the nonzero distances between points; `y` may be NULL."""
    cdef double distances[PAIRS]
    cdef uint64_t random = 0
    cdef int wanted = min(3 * count, <int>PAIRS)
    cdef int found = 0
    cdef int close = 0
    cdef Sizes sizes
    cdef double size
    cdef int _, i, j
    for _ in range(wanted + 4 * count):  # most pairs are zero when most points are level
        i, j = random_below(&random, count), random_below(&random, count)
        size = fabs(x[i] - x[j])
        if y != NULL:
            size = sqrt(size * size + (y[i] - y[j]) * (y[i] - y[j]))
            if not 1e-140 < size < 1e140:
                size = hypot(x[i] - x[j], y[i] - y[j])
        distances[found] = size
        found += size > 0
        if found == wanted:
            break
    sizes.wide = sizes.core = quantile(distances, found, REACH_QUANTILE)
    for i in range(found):
        close += distances[i] * CORE_SPAN < sizes.wide
    if close > CORE_QUANTILE * found:
        size = quantile(distances, found, CORE_QUANTILE)
        sizes = Sizes(min(sizes.wide, STRAY_SPAN * size), CORE_SPAN * size)
    return sizes


cdef double reach_of(const Block* block) noexcept nogil:
    return SQUARE_FACTOR * typical_distances(block.values[X], block.values[Y], block.count).wide


cdef double rounding_of(
    const double* values, int count, double spread, double precision
) noexcept nogil:
    cdef double largest = kernels.largest(values, count)
    cdef double sizes[PAIRS]
    cdef double limit
    cdef int i
    if largest * precision > STRAY_ROUNDING * spread:
        for i in range(PAIRS):
            sizes[i] = fabs(values[i * count // PAIRS])
        limit = 2 * quantile(sizes, PAIRS, CORE_QUANTILE) + STRAY_ROUNDING * spread / precision
        largest = 0
        for i in range(count):
            if fabs(values[i]) <= limit:
                largest = max(largest, fabs(values[i]))
    return 2 * precision * largest


cdef bint fits_float32(const double* values, int count) noexcept nogil:
    """Whether the values were float32 once: all fit one, and some need most of its digits."""
    cdef bint needs_digits = False
    cdef double split
    cdef int i
    for i in range(count):
        if not (fabs(values[i]) < 1e38 and <double><float>values[i] == values[i]):
            return False
        split = values[i] * (1 + 2.0**33)  # Dekker's split keeps the leading 20 bits
        needs_digits |= split - (split - values[i]) != values[i] and fabs(values[i]) < 2.0**19
    return needs_digits


cdef double typical_sigma(const Block* block, double slope) noexcept nogil:
    cdef double sigmas[PAIRS]
    cdef int i, j
    for i in range(PAIRS):
        j = i * block.count // PAIRS
        sigmas[i] = hypot(block.values[SIGMA_Y][j], slope * block.values[SIGMA_X][j])
    return quantile(sigmas, PAIRS, 0.5)


cdef void survey(
    const Block* block, Metric metric, double precision_x, double precision_y, Scene* scene
) noexcept nogil:
    """Measure the reach and the rounding errors. Far outliers have no say in either."""
    cdef const double* x = block.values[X]
    cdef const double* y = block.values[Y]
    cdef Sizes across = typical_distances(x, y if metric == Metric.DISTANCE else NULL, block.count)
    cdef Sizes up = across
    cdef double width, height
    if metric == Metric.DISTANCE:
        width = height = SQUARE_FACTOR * across.wide
        scene.per_x = scene.per_y = 1
    else:
        up = typical_distances(y, NULL, block.count)
        width, height = across.wide, up.wide
        scene.per_y = 1
        if metric == Metric.STANDARDISED:
            width, height = width or height, height or width
            scene.per_y /= typical_sigma(block, height / width)
        scene.per_x = scene.per_y * height / width
    scene.reach = height * scene.per_y
    scene.resolution = Resolution(0, 0, 0, 0, 0)
    if metric != Metric.STANDARDISED:
        if precision_x < FLT_EPSILON and fits_float32(x, block.count):
            precision_x = FLT_EPSILON
        if precision_y < FLT_EPSILON and fits_float32(y, block.count):
            precision_y = FLT_EPSILON
        scene.resolution.rounding_x = rounding_of(x, block.count, across.core, precision_x)
        scene.resolution.rounding_y = rounding_of(y, block.count, up.core, precision_y)
