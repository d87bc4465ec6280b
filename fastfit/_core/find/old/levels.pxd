cdef struct Levels:
    bint has_ties  # between points that differ
    double coarsest  # step, at the fullest level; 0 if the values are not in steps
    double common  # step, which most levels have at least


cdef Levels find_levels(const double* values, const double* others, int count) noexcept nogil
