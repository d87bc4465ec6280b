from fastfit._core.robust.pool cimport Pool
from fastfit._kernels.point_table cimport Block


cdef struct Split:
    Pool pile, rest
    int axes  # in which distances from the pile are measured
    double scene  # the distance at which the scene ends


cdef bint split_at_pile(const Block* pool, int axes, int parameters, Split* split) noexcept nogil
cdef bint holds_most(const double* residuals, int count, double threshold) noexcept nogil
cdef bint is_spread_out(
    const Split* split, const double* residuals, double threshold
) noexcept nogil
cdef double slenderness(const double* along, double* residuals, int count) noexcept nogil
cdef bint beats_pile(double of_rest, double of_pile) noexcept nogil
