# Sums over the points in a band around a model. Residuals and places come padded to a whole vector.
from libc.math cimport INFINITY

from fastfit._kernels.scoring_table cimport OCTAVES, Cut, SandwichSums, ScoringKernels


cdef struct Octaves:
    vec widths[OCTAVES]
    vec counts[OCTAVES]


cdef inline void add_to_octaves(void* state, int _index, vec residual) noexcept nogil:
    cdef Octaves* bands = <Octaves*>state
    cdef vec size = vabs(residual)
    cdef int i
    for i in range(OCTAVES):
        bands.counts[i] = either(
            at_most(size, bands.widths[i]), bands.counts[i] + splat(1), bands.counts[i]
        )


cdef void count_within(
    const double* residuals, int count, double width, double* counts
) noexcept nogil:
    """Count the residuals within `width`, within twice that, and so on."""
    cdef Octaves bands
    cdef int i
    for i in range(OCTAVES):
        bands.widths[i] = splat(width * (1 << i))
        bands.counts[i] = splat(0)
    walk_values(residuals, count, INFINITY, add_to_octaves, &bands)
    for i in range(OCTAVES // LANES):
        store(counts + i * LANES, totals(bands.counts + i * LANES))


cdef struct Biweights:
    vec per_width, support
    double* out


cdef inline void add_biweight(void* state, int index, vec residual) noexcept nogil:
    cdef Biweights* job = <Biweights*>state
    cdef vec ratio = residual * job.per_width
    cdef vec root = vmax(splat(1) - ratio * ratio, splat(0))
    store(job.out + index, root * root)
    job.support = fmadd(root * root, root, job.support)


cdef double biweights(const double* residuals, int count, double width, double* out) noexcept nogil:
    """Give Tukey's weights, (1 - (residual / width)^2)^2; return the sum of their 3/2 powers."""
    cdef Biweights job = Biweights(splat(1 / width), splat(0), out)
    walk_values(residuals, count, INFINITY, add_biweight, &job)
    return total(job.support)


cdef inline void add_pair(vec* sums, vec value, vec square) noexcept nogil:
    sums[0] = sums[0] + value
    sums[1] = fmadd(value, square, sums[1])


cdef void sandwich_sums(
    const double* residuals, const double* places, const double* weights, int count,
    const Cut* cut, SandwichSums* out,
) noexcept nogil:
    """Add to `out`. `weights` may be NULL."""
    cdef vec sums[7]  # in the order of SandwichSums
    cdef vec threshold = splat(cut.threshold)
    cdef vec brink = splat(cut.brink)
    cdef vec size, t, w, kept, square
    cdef vmask near
    cdef int i = 0
    cdef int j
    for j in range(7):
        sums[j] = splat(0)
    while i < count:
        size = vabs(load(residuals + i))
        w = splat(1)
        if i + LANES > count:
            size = vabs(load_first(residuals + i, count - i, splat(INFINITY)))
            if weights != NULL:
                w = load_first(weights + i, count - i, w)
        elif weights != NULL:
            w = load(weights + i)
        near = at_most(size, threshold + brink)
        t = where(near, load(places + i) * splat(cut.per_place))
        w = where(near, w * splat(cut.per_weight))
        kept = where(at_most(size, threshold), w)
        square = kept * where(near, size * splat(cut.per_residual))
        square = square * square
        t = t * t
        add_pair(sums, kept, t)
        add_pair(sums + 2, square, t)
        add_pair(sums + 4, where(above(size, threshold - brink), w), t)
        sums[6] = fmadd(square * kept, t * t, sums[6])
        i += LANES
    for j in range(7):
        (<double*>out)[j] += total(sums[j])


cdef ScoringKernels scoring_kernels():
    return ScoringKernels(count_within, biweights, sandwich_sums)
