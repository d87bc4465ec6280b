# Order statistics, in linear time.


cdef inline double quantile(double* values, int count, double share) noexcept nogil:
    """Return the value of rank `share * count`, by a branch-free quickselect. It reorders them."""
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
