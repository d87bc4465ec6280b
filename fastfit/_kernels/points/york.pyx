# Sums over points that have their own errors in x and y.
#
# A point's residual r has variance 1 / w. Its position along the line, moved to where the true
# point most likely is, is t = along + w C r, with C minus the covariance of r and along. The
# derivative of chi-squared by the angle is then -2 sum(w r t). g = w C corrects it for the level.
from libc.math cimport fabs

from fastfit._kernels.point_table cimport (
    CORRELATION,
    SIGMA_X,
    SIGMA_Y,
    Block,
    Model,
    X,
    Y,
    YorkFrame,
    YorkSums,
)

# A residual's variance is kept above this, so that a point with no error has a finite weight.
cdef double LEAST_VARIANCE = 1e-200


cdef struct WideYork:
    vec x, y, per_x, per_y, per_sigma_x, per_sigma_y, normal_x, normal_y, level, least


cdef struct ErrorPoint:  # in the frame's units
    vec x, y, sigma_x, sigma_y, correlation, present


cdef struct WideYorkSums:
    vec w, r, rr, t, rt, tt, g, gr


ctypedef void (*ErrorStep)(const WideYork*, const ErrorPoint*, int, void*) noexcept nogil


cdef inline void step_errors(
    const Block* block, const WideYork* frame, int index, int left, ErrorStep step, void* state
) noexcept nogil:
    cdef ErrorPoint point = ErrorPoint(
        (lanes_at(block.values[X], index, left) - frame.x) * frame.per_x,
        (lanes_at(block.values[Y], index, left) - frame.y) * frame.per_y,
        lanes_at(block.values[SIGMA_X], index, left) * frame.per_sigma_x,
        lanes_at(block.values[SIGMA_Y], index, left) * frame.per_sigma_y,
        lanes_at(block.values[CORRELATION], index, left),
        splat(1),
    )
    if left < LANES:
        point.present = first_ones(left)
    step(frame, &point, index, state)


cdef inline void walk_errors(
    const Block* block, const YorkFrame* frame, ErrorStep step, void* state
) noexcept nogil:
    cdef WideYork wide = WideYork(
        splat(frame.x), splat(frame.y), splat(frame.per_x), splat(frame.per_y),
        splat(frame.per_x * frame.per_sigma), splat(frame.per_y * frame.per_sigma),
        splat(frame.normal_x), splat(frame.normal_y), splat(frame.level), splat(LEAST_VARIANCE),
    )
    cdef Block local = block[0]
    cdef int i = 0
    while i + LANES <= local.count:
        step_errors(&local, &wide, i, LANES, step, state)
        i += LANES
    if i < local.count:
        step_errors(&local, &wide, i, local.count - i, step, state)


cdef inline vec residual_of(const WideYork* line, const ErrorPoint* point) noexcept nogil:
    return fmadd(line.normal_x, point.x, line.normal_y * point.y) - line.level


cdef inline vec variance_of(const WideYork* line, const ErrorPoint* point) noexcept nogil:
    cdef vec p = line.normal_x * point.sigma_x
    cdef vec q = line.normal_y * point.sigma_y
    return vmax(fmadd(p, fmadd(q + q, point.correlation, p), q * q), line.least)


cdef inline void add_york_terms(
    const WideYork* line, const ErrorPoint* point, int _index, void* state
) noexcept nogil:
    cdef WideYorkSums* sums = <WideYorkSums*>state
    cdef vec a = line.normal_x
    cdef vec b = line.normal_y
    cdef vec w = point.present / variance_of(line, point)
    cdef vec r = residual_of(line, point)
    cdef vec g = w * fmadd(
        a * b,
        (point.sigma_y - point.sigma_x) * (point.sigma_y + point.sigma_x),
        (a * a - b * b) * (point.correlation * point.sigma_x * point.sigma_y),
    )
    cdef vec t = fmadd(g, r, b * point.x - a * point.y)
    sums.w = sums.w + w
    sums.r = sums.r + w * r
    sums.rr = fmadd(w * r, r, sums.rr)
    sums.t = sums.t + w * t
    sums.rt = fmadd(w * r, t, sums.rt)
    sums.tt = fmadd(w * t, t, sums.tt)
    sums.g = fmadd(w, g, sums.g)
    sums.gr = fmadd(w * r, g, sums.gr)


cdef void york_sums(const Block* block, const YorkFrame* frame, YorkSums* out) noexcept nogil:
    cdef vec zero = splat(0)
    cdef WideYorkSums sums = WideYorkSums(zero, zero, zero, zero, zero, zero, zero, zero)
    walk_errors(block, frame, add_york_terms, &sums)
    add_totals(<vec*>&sums, sizeof(YorkSums) // sizeof(double), <double*>out)


cdef inline void store_total_weight(
    const WideYork* frame, const ErrorPoint* point, int index, void* state
) noexcept nogil:
    cdef double** out = <double**>state
    cdef vec variance = fmadd(point.sigma_x, point.sigma_x, point.sigma_y * point.sigma_y)
    store(out[0] + index, point.x)
    store(out[1] + index, point.y)
    store(out[2] + index, splat(1) / vmax(variance, frame.least))


cdef void total_weights(
    const Block* block, const YorkFrame* frame, double* x, double* y, double* weights
) noexcept nogil:
    """Give the points in the frame's units, each with one over its total variance."""
    cdef double* out[3]
    out[:] = [x, y, weights]
    walk_errors(block, frame, store_total_weight, out)


cdef inline void store_standardised(
    const WideYork* line, const ErrorPoint* point, int index, void* out
) noexcept nogil:
    store(<double*>out + index, residual_of(line, point) / vsqrt(variance_of(line, point)))


cdef void standardised_residuals(const Block* block, const Model* line, double* out) noexcept nogil:
    """Divide each residual by its standard deviation."""
    cdef double size = max(
        fabs(line.normal_x) * largest(block.values[SIGMA_X], block.count),
        fabs(line.normal_y) * largest(block.values[SIGMA_Y], block.count),
    )
    cdef double per = 1 if 1e-30 < size < 1e30 or not 1e-300 < size < 1e300 else 1 / size
    cdef YorkFrame frame = YorkFrame(
        line.x, line.y, per, per, 1, line.normal_x, line.normal_y, line.level * per
    )
    walk_errors(block, &frame, store_standardised, out)


cdef inline void invert_square(void* out, int index, vec value) noexcept nogil:
    store(<double*>out + index, splat(1) / (value * value))


cdef void inverse_squares(const double* sigmas, int count, double* out) noexcept nogil:
    walk_values(sigmas, count, 1, invert_square, out)
