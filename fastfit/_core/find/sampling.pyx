"""Draw models from minimal samples of a neighbourhood, and pre-test them on its points."""

from libc.math cimport log
from libc.string cimport memset

from fastfit._core.base.random cimport next_random
from fastfit._core.data.points cimport kernels, pair_block
from fastfit._core.shapes.descriptor cimport LARGEST_SAMPLE, Shape
from fastfit._kernels.point_table cimport Block
from fastfit._kernels.scoring_table cimport OCTAVES


# A band must be this many times as dense as the wider band that it is compared with. Otherwise the
# outline of the cloud itself would outscore the shapes in it.
cdef double CONTRAST = 3

cdef enum:
    WIDEST_BAND = OCTAVES - 1
    CONTEXT = 3  # octaves between a band and the wider one that it is compared with

cdef double[POOL + 1] K_LOG_K
cdef double[OCTAVES] LOG_IN, LOG_OUT  # of a point's chances, by the octaves between the bands
for k in range(1, POOL + 1):
    K_LOG_K[k] = k * log(k)
for k in range(1, OCTAVES):
    LOG_IN[k], LOG_OUT[k] = log(0.5**k), log(1 - 0.5**k)


cdef inline bint draw(int count, int size, uint64_t* random, int* chosen) noexcept nogil:
    """Choose points of a pool, twelve bits each; return whether they all differ."""
    cdef uint64_t bits = next_random(random)
    cdef bint differ = True
    cdef int i, j
    for i in range(size):
        chosen[i] = ((bits >> 12 * i) & 4095) * count >> 12
        for j in range(i):
            differ &= chosen[i] != chosen[j]
    return differ


cdef inline void score(
    const Model* model, const double* counts, int fitted, double width, double coarsest,
    Hypothesis* best,
) noexcept nogil:
    """Keep the model if one of its bands has the best binomial log-likelihood ratio so far."""
    cdef int band, wider, inside, total
    cdef double gain
    for band in range(WIDEST_BAND - 1, -1, -1):
        width *= 0.5
        wider = min(WIDEST_BAND - band, <int>CONTEXT)
        inside, total = <int>counts[band] - fitted, <int>counts[band + wider] - fitted
        if inside * -LOG_IN[OCTAVES - 1] < best.gain or inside <= fitted:
            return  # no thinner band can do better
        if inside << wider <= CONTRAST * total or width > coarsest:
            continue
        while band + wider < WIDEST_BAND and counts[band + wider + 1] == counts[band]:
            wider += 1  # over empty surroundings
        gain = (
            K_LOG_K[inside] + K_LOG_K[total - inside] - K_LOG_K[total]
            - inside * LOG_IN[wider] - (total - inside) * LOG_OUT[wider]
        )
        if gain >= best.gain:
            best[0] = Hypothesis(model[0], width, gain, inside)


cdef Hypothesis best_hypothesis(
    const Kind* kind, const Pool* pool, int samples, double coarsest, double least, uint64_t* random
) noexcept nogil:
    """Once a model gains twice the `least`, stop when a better had a 5% chance of being missed."""
    cdef const Shape* shape = &kind.shape
    cdef Block block = pair_block(pool.x, pool.y, pool.count)
    cdef double residuals[POOL + WIDEST]
    cdef double counts[OCTAVES]
    cdef int chosen[LARGEST_SAMPLE]
    cdef Hypothesis best
    cdef double widest
    cdef Model model
    cdef double enough = samples
    cdef double gain
    cdef int drawn, _
    memset(&best, 0, sizeof(best))
    best.gain = least
    for drawn in range(samples):
        if drawn >= enough:
            break
        if draw(pool.count, shape.sample_size, random, chosen) and shape.through_sample(
            &block, chosen, &kind.options, &model
        ):
            widest = min(0.5 * pool.radius, shape.size(&model), coarsest * (1 << CONTEXT))
            shape.rough_residuals(&block, &model, residuals)
            kernels.scoring.count_within(residuals, pool.count, widest / (1 << WIDEST_BAND), counts)
            gain = best.gain
            score(&model, counts, shape.sample_size, widest, coarsest, &best)
            if best.gain > max(gain, 2 * least):
                enough = -log(0.05)
                for _ in range(shape.sample_size):
                    enough *= pool.count / <double>(best.inside + shape.sample_size)
    return best
