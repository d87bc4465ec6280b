"""Find points that are copies of others.

A line through two points that were each recorded four times holds eight exactly, which chance
could never do. So copies must count once as evidence.
"""

from libc.stdint cimport int16_t, uint8_t, uint64_t
from libc.string cimport memset

from fastfit._core.base.random cimport add_to_hash
from fastfit._core.data.points cimport kernels
from fastfit._core.robust.pool cimport scored_part, select_pool
from fastfit._kernels.point_table cimport BLOCK, Block

# A coordinate is continuous if it tells apart this share of the distinct points.
cdef double UNTIED = 0.95


cdef inline uint64_t hash_point(const Block* block, int index) noexcept nogil:
    cdef uint64_t bits = 0
    cdef int axis
    for axis in range(block.dimension):
        bits = add_to_hash(bits, block.values[axis][index])
    return bits


cdef inline bint are_copies(const Block* block, int one, int other) noexcept nogil:
    cdef int axis
    for axis in range(block.dimension):
        if block.values[axis][one] != block.values[axis][other]:
            return False
    return True


cdef int flag_first_copies(const Block* block, uint8_t* first) noexcept nogil:
    """Return how many points are distinct."""
    cdef int16_t slots[4 * BLOCK]
    cdef uint64_t size = 4 * <uint64_t>block.count
    cdef int distinct = 0
    cdef uint64_t slot
    cdef int i
    memset(slots, 255, size * sizeof(int16_t))
    for i in range(block.count):
        slot = (hash_point(block, i) >> 32) * size >> 32
        while slots[slot] >= 0 and not are_copies(block, slots[slot], i):
            slot = slot + 1 if slot + 1 < size else 0
        first[i] = slots[slot] < 0
        distinct += first[i]
        slots[slot] = i
    return distinct


cdef bint select_uncensored(const Block* pool, Pool* out) noexcept nogil:
    """Leave out a minority that is tied at the highest or lowest y, if y is otherwise continuous.

    Such readings are censored: they say only that the truth was beyond a limit. Return whether
    there are any.
    """
    cdef const double* y = pool.values[pool.dimension - 1]
    cdef Block column = scored_part(pool)
    cdef double low = y[0]
    cdef double high = y[0]
    cdef int piled = 0
    cdef int i
    kernels.span(y, pool.count, &low, &high)
    for i in range(column.count):
        piled += (y[i] == low) | (y[i] == high)
    if not max(4, 0.1 * column.count) < piled < 0.4 * column.count:
        return False
    column.values[0], column.dimension = y, 1
    if flag_first_copies(&column, out.storage.keep) >= UNTIED * (column.count - piled):
        for i in range(pool.count):
            out.storage.keep[i] = low < y[i] < high
        select_pool(pool, out.storage.keep, out)
        return True
    return False


cdef bint drop_repeats(Pool* pool) noexcept nogil:
    """Keep one copy of each point, if the pool's first points show any; return whether they did.

    Where different points often share a coordinate, equal points are separate readings, and stay.
    """
    cdef Block first = scored_part(&pool.block)
    cdef int distinct = flag_first_copies(&first, pool.storage.keep)
    cdef int axis
    if distinct == first.count:
        return False
    first.dimension = 1
    for axis in range(pool.block.dimension):
        first.values[0] = pool.block.values[axis]
        if flag_first_copies(&first, pool.storage.keep) < UNTIED * distinct:
            return False
    flag_first_copies(&pool.block, pool.storage.keep)
    select_pool(&pool.block, pool.storage.keep, pool)
    return True
