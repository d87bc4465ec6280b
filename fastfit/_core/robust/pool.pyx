"""Draw the sample of points on which models are tried."""

from libc.math cimport fabs
from libc.string cimport memcpy

from fastfit._core.base.random cimport random_below
from fastfit._core.base.types cimport Status
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.data.points cimport Extent, find_extent, kernels, read_block
from fastfit._kernels.point_table cimport BLOCK, UNWEIGHTED, WEIGHTED, Extras, columns_of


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


cdef void write_distances(
    const Block* pool, int axes, const Block* centres, int centre, double* out
) noexcept nogil:
    """Give each point's city-block distance from one of the centres, in the first `axes`."""
    cdef int count = pool.count
    cdef const double* values
    cdef double middle
    cdef int axis, i
    for i in range(count):
        out[i] = 0
    for axis in range(axes):
        values, middle = pool.values[axis], centres.values[axis][centre]
        for i in range(count):
            out[i] += fabs(values[i] - middle)


cdef void select_band(
    const Block* source, const double* residuals, double width, bint inside, Pool* target
) noexcept nogil:
    """Copy the points whose residuals are within `width`, or else those whose are not."""
    cdef int i
    kernels.flag(residuals, source.count, width, target.storage.keep)
    for i in range(0 if inside else source.count):
        target.storage.keep[i] ^= 1
    select_pool(source, target.storage.keep, target)
