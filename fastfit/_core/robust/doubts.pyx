"""Look again where the first search can mislead: within its band, beside it, or more widely."""

from libc.float cimport DBL_MAX

from fastfit._core.data.points cimport kernels
from fastfit._core.robust.consensus cimport reconsider, samples_needed, search
from fastfit._core.robust.judge cimport is_piece_of, select_band, surprise, surprise_of
from fastfit._core.robust.pool cimport Pool
from fastfit._core.robust.posing cimport pose
from fastfit._core.shapes.descriptor cimport LARGEST_SAMPLE, Resolution
from fastfit._kernels.point_table cimport PADDED

# A band may be only the bulk of the points beside a few far ones, so a thinner shape is sought
# inside it. That must stand out more, for a mistake would cut clean data.
cdef double INNER_CONTRAST = 3
cdef double INNER_MARGIN = 4
# Unless the band is over this share of the reach, a shape inside it must hold a fair share of it.
cdef double BULK = 0.6
cdef double INNER_SHARE = 0.3
cdef double SMALLEST_INNER = 0.15  # as the first search is made for
cdef int MOST_LEVELS = 8
# A band under this share of the reach is probably the shape itself, and gets a short look.
cdef double THIN = 1.0 / 6
cdef int SHORT_LOOK = 64
# A band under this share of its surroundings is as good as exact. Dropouts, saturation and
# interpolation are exact too, so that proves little unless it also holds its share of the points.
cdef double EXACT = 1e-3
# An exact shape lies within another's band if this share of its points do.
cdef double WITHIN = 0.9
# A band must be under this share of its own points' reach to displace an exact shape.
cdef double MAJORITY_WIDTH = 0.25


cdef int look_inside(
    const Problem* outer, const Block* pool, uint64_t random, Candidate* best
) except -1 nogil:
    """Replace the best by a thinner shape within its band, for as long as one stands out there."""
    cdef Problem problem = outer[0]
    cdef int sample_size = problem.shape.sample_size
    cdef const Block* level = pool
    cdef double residuals[PADDED]
    cdef Candidate same, other
    cdef Pool band
    cdef double share
    cdef int samples, depth
    problem.contrast = INNER_CONTRAST
    for depth in range(MOST_LEVELS):
        if best.threshold < INNER_CONTRAST * best.narrowest:
            break
        share = SMALLEST_INNER if best.threshold > BULK * problem.scene.reach else INNER_SHARE
        samples = samples_needed(share, sample_size, <int>best.count)
        if best.threshold < THIN * problem.scene.reach:
            samples = min(samples, SHORT_LOOK)
        select_band(&problem, level, best, True, &band)
        level = &band.block
        if level.count < sample_size + 3:
            break
        problem.shape.residuals(level, &best.model, residuals)
        problem.scene.reach = 2 * kernels.absolute_sum(residuals, level.count) / level.count
        if not problem.scene.reach > 0:
            break
        problem.widest = problem.scene.reach / INNER_CONTRAST
        other.gain = 0
        if not problem.options.samples:
            search(&problem, &band.block, samples, random + depth + 1, &other)
        same.model = best.model
        reconsider(&problem, level, &same)
        if other.gain > same.gain:
            same = other
        if not surprise(&problem, &same, level.count) > INNER_MARGIN:
            break
        if same.threshold < EXACT * best.threshold and same.count < SMALLEST_INNER * level.count:
            break
        if is_piece_of(&problem, level, &same, best):
            break
        best[0] = same
    return 0


cdef inline bint is_exact_minority(
    const Problem* problem, const Block* pool, const Candidate* best
) noexcept nogil:
    return 2 * best.count < pool.count and best.threshold < max(
        EXACT * problem.scene.reach, 2 * best.narrowest
    )


cdef int seek_majority(
    const Points* given, const Problem* problem, const Block* pool, uint64_t random, Candidate* best
) except -1 nogil:
    """Replace an exact shape by a thin one among the other points, if that holds more of them."""
    cdef Problem others
    cdef Resolution* grid = &others.scene.resolution
    cdef Candidate rival
    cdef Pool rest, band
    cdef Block judged
    cdef int exact, shared, samples
    if not is_exact_minority(problem, pool, best):
        return 0
    select_band(problem, pool, best, False, &rest)
    exact, judged = pool.count - rest.block.count, rest.block
    if judged.count <= max(exact, LARGEST_SAMPLE):
        return 0
    pose(&problem.shape, given, &judged, &problem.options, &others)
    if not 0 < others.scene.reach <= DBL_MAX:
        return 0
    others.widest = MAJORITY_WIDTH * others.scene.reach
    grid.step = max(grid.step, EXACT * others.scene.reach)  # or another exact piece would win
    grid.step_x, grid.step_y = max(grid.step_x, grid.step), max(grid.step_y, grid.step)
    samples = samples_needed(0.5, problem.shape.sample_size, judged.count)
    search(&others, &judged, samples, random, &rival)
    if not surprise_of(&others, &judged, &rival) > INNER_MARGIN:
        return 0
    select_band(problem, pool, &rival, True, &band)
    select_band(problem, &band.block, best, True, &rest)
    shared = rest.block.count
    if band.block.count - shared > exact and (
        shared < WITHIN * exact
        or exact < SMALLEST_INNER * band.block.count
        or is_piece_of(problem, &band.block, best, &rival)
    ):
        rival.narrowest = min(rival.narrowest, best.narrowest)
        best[0] = rival
    return 0


cdef int seek_bulk(
    const Problem* thin, Block* pool, uint64_t random, double margin, Candidate* best
) except -1 nogil:
    """Where no thin shape stands out, a stout one still may: most points, beside some far ones."""
    cdef Problem problem = thin[0]
    problem.allows_clumps = True
    search(&problem, pool, SHORT_LOOK, ~random, best)
    return surprise_of(&problem, pool, best) > margin
