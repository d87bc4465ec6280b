"""Draw minimal samples, and say how many are enough."""

from libc.math cimport INFINITY, log, log1p

from fastfit._core.base.random cimport random_below
from fastfit._core.robust.pool cimport select_band, write_distances
from fastfit._kernels.point_table cimport PADDED

# The accepted chance that no sample was all inliers.
cdef double MISS = 1e-3
# Of the samples that are all inliers, this share is spread widely enough to lead to the shape.
cdef double USEFUL = 0.6
# No search draws more than this. It bounds the time for shapes with many parameters.
cdef double MOST_SAMPLES = 25000
# Samples that fix no allowed model are drawn again, this many times as often at most.
cdef int ATTEMPTS_PER_SAMPLE = 30


cdef Sampler start_sampler(uint64_t random, int samples) noexcept nogil:
    return Sampler(random, ATTEMPTS_PER_SAMPLE * (samples + ATTEMPTS_PER_SAMPLE))


cdef bint draw_model(
    const Problem* problem, const Block* block, Sampler* sampler, int* chosen, Model* model
) noexcept nogil:
    """Draw points until they fix a model; return false once the attempts are used up."""
    cdef int _, i
    for _ in range(sampler.attempts_left):
        sampler.attempts_left -= 1
        for i in range(problem.shape.sample_size):  # a repeated point fixes no model
            chosen[i] = random_below(&sampler.random, block.count)
        if problem.shape.through_sample(block, chosen, &problem.options, model):
            return True
    return False


cdef int samples_needed(double inliers, int count, int sample_size) noexcept nogil:
    """Return how many samples find a shape that holds so many of `count` points."""
    cdef double hit = USEFUL
    cdef int i
    inliers = max(inliers, sample_size + 1.0)
    for i in range(sample_size if inliers < count else 0):
        hit *= (inliers - i) / (count - i)
    return <int>min(log(MISS) / log1p(-hit) + 1, MOST_SAMPLES)


cdef void draw_neighbourhood(
    const Block* pool, const Block* centres, int size, uint64_t* random, Pool* out
) noexcept nogil:
    """Select about `size` of the pool's points, around one of the centres."""
    cdef int centre = random_below(random, centres.count)
    cdef double distances[PADDED]
    cdef double radius = INFINITY
    cdef int _
    write_distances(pool, pool.dimension, centres, centre, distances)
    for _ in range(pool.count // size):  # the nearest of m points has 1 / m of them nearer
        radius = min(radius, distances[random_below(random, pool.count)] or INFINITY)
    select_band(pool, distances, radius, True, out)
