# What the kernels take and give that score a robust fit's models, and sum its sandwich errors.

cdef enum:
    OCTAVES = 8  # nested bands that are counted at once, each twice as wide as the last


cdef struct SandwichSums:
    # Of points with weight w, residual r and place t. Each pair is summed times 1 and times t^2.
    double weight[2]  # w, of the inliers
    double squares[2]  # (w r)^2, of the inliers
    double brink[2]  # w, of the points near the threshold on either side
    double leverage  # (w r)^2 w t^4, of the inliers


cdef struct Cut:
    double threshold, brink  # points within `brink` of the threshold are near it
    double per_residual, per_place, per_weight  # keep the sums within range


cdef struct ScoringKernels:
    void (*count_within)(const double*, int, double, double*) noexcept nogil
    double (*biweights)(const double*, int, double, double*) noexcept nogil
    void (*sandwich_sums)(
        const double*, const double*, const double*, int, const Cut*, SandwichSums*
    ) noexcept nogil
