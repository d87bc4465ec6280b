# Sorting by insertion, for a few values or nearly ordered ones.


cdef inline void insert_in_order(double* ordered, int count, double value) noexcept nogil:
    """Add a value to `count` that are in order."""
    while count and ordered[count - 1] > value:
        ordered[count] = ordered[count - 1]
        count -= 1
    ordered[count] = value
