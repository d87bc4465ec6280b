"""Find steps that share no divisor: logarithms of counts, or values that were rounded twice.

They show as many ties. Tied points lie on an exactly level line, which is no evidence of a shape.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t

from fastfit._core.base.sorting cimport insert_in_order
from fastfit._core.find.old.pool cimport quantile
from fastfit._core.find.old.repeats cimport flag_first_copies

cdef enum:
    EXAMINED = 128  # points; ties too rare to show among these cannot outweigh a shape

# Steps make several levels of like fullness. One that stands far above the rest is a line.
cdef int FEWEST_TIED_LEVELS = 2
cdef int LEAST_FULLNESS = 3
cdef double MOST_LEAD = 3
cdef int FEWEST_LEVELS = 4
cdef double COMMON_QUANTILE = 0.25


cdef int sort_distinct_points(
    const double* values, const double* others, int count, double* out
) noexcept nogil:
    """Sort the values of a sample's distinct points and return how many, or 0 if none are tied."""
    cdef int size = min(count, <int>EXAMINED)
    cdef double sample[2][EXAMINED]
    cdef int32_t slots[4 * EXAMINED]
    cdef uint8_t first[EXAMINED]
    cdef int i, place, distinct, kept = 0
    for i in range(size):
        place = i if count == size else i * count // EXAMINED
        sample[0][i], sample[1][i] = values[place], others[place]
    distinct = flag_first_copies(sample[0], sample[0], size, slots, first)
    if distinct == size or distinct == flag_first_copies(sample[0], sample[1], size, slots, first):
        return 0
    for i in range(size):
        if first[i]:
            insert_in_order(out, kept, sample[0][i])
            kept += 1
    return kept


cdef Levels find_levels(const double* values, const double* others, int count) noexcept nogil:
    """Examine one coordinate of the points; `others` is the other."""
    cdef double ordered[EXAMINED]
    cdef double gaps[EXAMINED]
    cdef int size = sort_distinct_points(values, others, count, ordered)
    cdef Levels found = Levels(size > 0, 0, 0)
    cdef double below = INFINITY, above, step = 0
    cdef int i, start = 0, levels = 0, tied = 0, fullest = 0, second = 0
    for i in range(1, size + 1):
        above = ordered[i] - ordered[i - 1] if i < size else INFINITY
        if above > 0:
            second = max(second, min(i - start, fullest))
            if i - start > fullest:
                fullest, step = i - start, min(below, above)
            tied += i - start > 1
            gaps[levels] = below = above
            levels, start = levels + 1, i
    if (
        levels >= FEWEST_LEVELS
        and tied >= FEWEST_TIED_LEVELS
        and LEAST_FULLNESS <= fullest <= MOST_LEAD * second
    ):
        found.coarsest, found.common = step, min(step, quantile(gaps, levels - 1, COMMON_QUANTILE))
    return found
