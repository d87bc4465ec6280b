from libc.stdint cimport int64_t

from fastfit._core.base.types cimport Fit, Points, Scale, Status
from fastfit._kernels.axes cimport find_axes
from fastfit._kernels.point_table cimport Axes, Block, MomentRun


cdef enum:
    LARGEST_EXPONENT = 1000  # of a Scale, so that 2^exponent and its inverse are normal doubles


cdef struct Moments:
    int64_t count
    double weight
    double origin_x, origin_y  # near the points; the centroid is origin + mean
    double mean_x, mean_y
    # Weighted sums about the centroid, kept as a regression so that the residual cannot cancel:
    # Sxx = xx, Sxy = slope xx, Syy = rss + slope^2 xx.
    double xx, slope, rss
    double xz, yz, zz  # for circles: co-moments of z, the squared distance from the centroid
    Scale scale


cdef enum Purpose:
    REGRESSION  # x and y may be scaled apart
    ORTHOGONAL_LINE
    CIRCLE


cdef int measure(const Points* points, Purpose purpose, Moments* moments) except -1 nogil
cdef void sum_run(const Block* blocks, int count, bint circles, MomentRun* run) noexcept nogil
cdef int measure_run(
    const Block* blocks, int count, Purpose purpose, Moments* moments
) except -1 nogil
cdef void add_line_block(const Block* block, const void* settings, void* moments) noexcept nogil
cdef void merge_lines(void* moments, const void* other) noexcept nogil
cdef void merge_scaled(Moments* total, const Moments* other, Purpose purpose) noexcept nogil
cdef bint in_range(const Moments* moments, Purpose purpose) noexcept nogil
cdef void move_to(Moments* moments, double x, double y) noexcept nogil
cdef int exponent_of(double size) noexcept nogil
cdef void rescale(Moments* moments, Scale scale) noexcept nogil
cdef void principal_axes_run(const Moments* moments, int count, Axes* axes) noexcept nogil


cdef inline int bounded_exponent(int exponent) noexcept nogil:
    return max(-<int>LARGEST_EXPONENT, min(exponent, <int>LARGEST_EXPONENT))


cdef inline void principal_axes(const Moments* moments, Axes* axes) noexcept nogil:
    find_axes(moments.xx, moments.slope, moments.rss, axes)


cdef inline double sum_xy(const Moments* moments) noexcept nogil:
    return moments.slope * moments.xx


cdef inline double sum_yy(const Moments* moments) noexcept nogil:
    return moments.rss + moments.slope * sum_xy(moments)


cdef inline int check_count(const Moments* moments, int needed, Fit* fit) noexcept nogil:
    fit.n = moments.count
    if moments.count >= needed:
        return Status.OK
    return Status.TOO_FEW if moments.count else Status.NO_POINTS
