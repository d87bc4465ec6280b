"""Draw models from minimal samples of a neighbourhood, and pre-test them on its points."""

from libc.math cimport log

from fastfit._core.base.random cimport next_random
from fastfit._core.data.points cimport pair_block
from fastfit._core.find.tree cimport bands
from fastfit._core.shapes.descriptor cimport LARGEST_SAMPLE, Shape
from fastfit._kernels.band_table cimport NESTED
from fastfit._kernels.point_table cimport Block

# A band must be this many times as dense as the wider band that it is compared with. Otherwise the
# outline of the cloud itself would outscore the shapes in it.
cdef double CONTRAST = 3

cdef enum:
    CONTEXT = 3  # octaves between a band and the wider one that it is compared with

cdef double[POOL + 1] K_LOG_K
cdef double[NESTED] LOG_IN, LOG_OUT  # of a point's chances, by the octaves between the bands
for k in range(1, POOL + 1):
    K_LOG_K[k] = k * log(k)
for k in range(1, NESTED):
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
    cdef int octave, wider, inside, total
    cdef double gain
    for octave in range(1, NESTED):
        width *= 0.5
        wider = min(octave, <int>CONTEXT)
        inside, total = <int>counts[octave] - fitted, <int>counts[octave - wider] - fitted
        if inside * -LOG_IN[NESTED - 1] < best.gain or inside <= fitted:
            return  # no thinner band can do better
        if inside << wider <= CONTRAST * total or width > coarsest:
            continue
        while wider < octave and counts[octave - wider - 1] == counts[octave]:  # all is empty there
            wider += 1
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
    cdef double counts[NESTED]
    cdef int chosen[LARGEST_SAMPLE]
    cdef Hypothesis best
    cdef double widest
    cdef Model model
    cdef double enough = samples
    cdef double gain
    cdef int drawn, _
    best.gain = least
    for drawn in range(samples):
        if drawn >= enough:
            break
        if draw(pool.count, shape.sample_size, random, chosen) and shape.through_sample(
            &block, chosen, &kind.options, &model
        ):
            widest = min(0.5 * pool.radius, shape.size(&model), coarsest * (1 << CONTEXT))
            shape.rough_residuals(&block, &model, residuals)
            bands.count_octaves(residuals, pool.count, widest, counts)
            gain = best.gain
            score(&model, counts, shape.sample_size, widest, coarsest, &best)
            if best.gain > max(gain, 2 * least):
                enough = -log(0.05)
                for _ in range(shape.sample_size):
                    enough *= pool.count / <double>(best.inside + shape.sample_size)
    return best
