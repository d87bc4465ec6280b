"""Set up a search: the shape's table, and the scene's reach and resolution."""

from libc.float cimport FLT_EPSILON
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from fastfit._core.data.points cimport precision
from fastfit._core.find.old.pool cimport SCORED, select_pool, survey
from fastfit._core.find.old.repeats cimport flag_first_copies, repeats_mislead
from fastfit._core.find.old.resolution cimport allow_for_levels, allow_for_patches, find_steps
from fastfit._core.shapes.descriptor cimport Metric, Shape
from fastfit._kernels.point_table cimport BLOCK, X, Y

# How many times as crowded as chance a band must be. A Gaussian cloud's middle reaches 1.4.
cdef double CONTRAST = 2


cdef void pose(
    const Shape* shape, const Points* points, const Block* pool, const Options* options,
    Problem* problem,
) noexcept nogil:
    problem.shape = shape[0]
    problem.options = options[0]
    problem.contrast = CONTRAST
    problem.widest = INFINITY
    problem.exact_share, problem.near_misses = 0.5, 0
    problem.is_whole = problem.allows_clumps = False
    survey(
        pool,
        problem.shape.metric,
        precision(&points.values[X]),
        precision(&points.values[Y]),
        &problem.scene,
    )
    if pool.count and not options.threshold and problem.shape.metric != Metric.STANDARDISED:
        find_steps(
            pool.values[X], pool.values[Y], pool.count, problem.shape.metric,
            &problem.scene.resolution,
        )


cdef bint drop_repeats(Pool* pool) noexcept nogil:
    """Keep one copy of each point, if the pool's first points show any; return whether they did."""
    cdef const double* x = pool.block.values[X]
    cdef const double* y = pool.block.values[Y]
    cdef int first = min(pool.block.count, <int>SCORED)
    cdef int32_t slots[4 * BLOCK]
    if flag_first_copies(x, y, first, slots, pool.storage.keep) == first:
        return False
    flag_first_copies(x, y, pool.block.count, slots, pool.storage.keep)
    select_pool(&pool.block, pool.storage.keep, pool)
    return True


cdef void pose_single(
    const Shape* shape, const Points* given, Pool* pool, const Options* options, Problem* problem
) noexcept nogil:
    """Pose the fit of one shape, with no copies of a point left in the pool to mislead it."""
    cdef const double* x
    cdef const double* y
    pose(shape, given, &pool.block, options, problem)
    if not options.threshold and repeats_mislead(&problem.scene) and drop_repeats(pool):
        pose(shape, given, &pool.block, options, problem)
    if options.threshold or problem.shape.metric == Metric.STANDARDISED:
        return
    if problem.shape.is_closed and precision(&given.values[X]) < FLT_EPSILON:
        return  # only float32 both hides a grid and keeps its points on exact circles
    x, y = pool.block.values[X], pool.block.values[Y]
    if problem.shape.metric == Metric.DISTANCE:
        allow_for_patches(x, y, pool.block.count, &problem.scene.resolution)
    allow_for_levels(x, y, pool.block.count, problem.shape.metric, &problem.scene.resolution)
