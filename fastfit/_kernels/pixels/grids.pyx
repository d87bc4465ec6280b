# The steps of an epsilon-SVR on a grid. `weights` are its dual variables, one for each cell.
from fastfit._kernels.pixel_table cimport Dual, Gap

# Steps to find the bias. Newton's method takes two or three; only bisection needs more.
cdef int MOST_BIAS_STEPS = 60
# Slack on epsilon, in the labels' units. A flat background's residuals are exactly epsilon, and
# the rounding of its thousands of cells must not add to the duality gap.
cdef float ROUNDING = 2e-5


cdef inline void convolve(
    const Dual* dual, const float* values, int step, int band, int count, float* out
) noexcept nogil:
    cdef vec summed
    cdef int vector, i, k
    for vector in range(vectors(count)):
        i = vector * LANES
        summed = load(values + i)
        for k in range(1, band + 1):
            summed = fmadd(
                splat(dual.taps[k]), load(values + i - k * step) + load(values + i + k * step),
                summed,
            )
        store(out + i, summed)


cdef inline void convolve_both(
    const Dual* dual, const float* weights, int band, float* scratch, float* out
) noexcept nogil:
    convolve(dual, weights, 1, band, dual.rows * dual.stride, scratch)
    convolve(dual, scratch, dual.stride, band, dual.rows * dual.stride, out)


cdef void apply_rbf(
    const Dual* dual, const float* weights, float* scratch, float* out
) noexcept nogil:
    """Multiply by the kernel matrix, a Kronecker product: along the rows, then down the columns.

    Each row ends in `band` zeros. `weights` and `scratch` have `band` rows of zeros on both sides.
    """
    if dual.band == 3:  # the default sigma's, which is worth unrolling
        convolve_both(dual, weights, 3, scratch, out)
    else:
        convolve_both(dual, weights, dual.band, scratch, out)


cdef float shrink(
    const Dual* dual, const float* start, const float* fitted, float step, float bias, float* out
) noexcept nogil:
    """Take a proximal gradient step, and return the bias that makes the weights sum to zero."""
    cdef int count = dual.rows * dual.stride
    cdef vec dead = splat(step * dual.epsilon)
    cdef float low = -1e30
    cdef float high = 1e30
    cdef vec moved, bound, summed, free, mass, size
    cdef float excess, guess
    cdef int vector, i, _
    for _ in range(MOST_BIAS_STEPS):
        summed = free = mass = splat(0)
        for vector in range(vectors(count)):
            i = vector * LANES
            moved = fmadd(
                splat(step), load(dual.labels + i) - load(fitted + i) - splat(bias),
                load(start + i),
            )
            moved = moved - vmin(vmax(moved, splat(0) - dead), dead)
            bound = load(dual.bounds + i)
            moved = vmin(vmax(moved, splat(0) - bound), bound)
            store(out + i, moved)
            size = vabs(moved)
            summed = summed + moved
            mass = mass + size
            free = free + where(above(size * (bound - size), splat(0)), splat(1))
        excess = total(summed)
        if abs(excess) <= 2e-6 * total(mass):  # the rounding of the sum
            break
        if excess > 0:
            low = bias
        else:
            high = bias
        guess = bias + excess / (step * max(total(free), 1))
        guess = guess if low < guess < high else (low + high) / 2
        if not low < guess < high or abs(guess) > 1e20:
            break
        bias = guess
    return bias


cdef float extrapolate(
    int count, const float* current, const float* previous, float momentum, float* ahead
) noexcept nogil:
    """Take FISTA's momentum step into `ahead`. Return the product that is positive at a restart."""
    cdef vec lead = splat(0)
    cdef vec value, step
    cdef int vector, i
    for vector in range(vectors(count)):
        i = vector * LANES
        value = load(current + i)
        step = value - load(previous + i)
        lead = fmadd(load(ahead + i) - value, step, lead)
        store(ahead + i, fmadd(splat(momentum), step, value))
    return total(lead)


cdef Gap duality_gap(
    const Dual* dual, const float* weights, const float* fitted, float bias
) noexcept nogil:
    """Return the gap between the primal and dual objectives, and the dual one.

    With the residual e, a cell's share of the gap is C max(|e| - epsilon, 0) + epsilon |w| - w e.
    It is never negative, so the sum does not cancel.
    """
    cdef vec epsilon = splat(dual.epsilon)
    cdef vec band = splat(dual.epsilon + ROUNDING)
    cdef vec gap = splat(0)
    cdef vec objective = gap
    cdef vec weight, residual, penalty
    cdef int vector, i
    for vector in range(vectors(dual.rows * dual.stride)):
        i = vector * LANES
        weight = load(weights + i)
        residual = load(dual.labels + i) - load(fitted + i) - splat(bias)
        penalty = epsilon * vabs(weight) - weight * residual
        gap = gap + fmadd(
            load(dual.bounds + i), vmax(vabs(residual) - band, splat(0)), penalty
        )
        objective = objective + (splat(0.5) * weight * load(fitted + i) - penalty)
    return Gap(total(gap), total(objective))
