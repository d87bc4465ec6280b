"""Size up the scene in which a shape is sought. Far strays have no say in it."""

from libc.math cimport fabs, hypot, sqrt
from libc.stdint cimport uint64_t

from fastfit._core.base.random cimport random_below
from fastfit._core.base.selection cimport quantile
from fastfit._core.robust.evidence cimport SECTORS
from fastfit._core.robust.pool cimport scored_part, select_band
from fastfit._core.robust.repeats cimport drop_repeats
from fastfit._core.robust.resolution cimport find_rounding, find_steps
from fastfit._core.shapes.descriptor cimport BandLimits, Metric
from fastfit._kernels.point_table cimport PADDED, X, Y

cdef enum:
    PAIRS = 64  # of points, whose distances give the scene's size

# Far strays can be most of the points, and must not set the scene's size. So that is at most this
# many times the distance that the closest eighth of the pairs are within.
cdef double CORE_SPAN = 30
# A point one step of the grid away is noise, even if the model sits a little to the other side.
cdef double STEPS_OF_NOISE = 1.25
# A point within this many of its given sigmas is never an outlier.
cdef double SIGMAS_OF_NOISE = 3


cdef double distance_between(
    const double** columns, int dimension, int one, int other
) noexcept nogil:
    cdef double size = 0
    cdef int axis
    for axis in range(dimension):
        size += (columns[axis][one] - columns[axis][other]) ** 2
    if 1e-280 < size < 1e280:
        return sqrt(size)
    size = 0
    for axis in range(dimension):
        size = hypot(size, columns[axis][one] - columns[axis][other])
    return size


cdef double half_width(
    const double** columns, int dimension, int count, bint of_core
) noexcept nogil:
    """Three quarters of the distances in a uniform interval are under its half-width.

    In a square or a cube they are longer by about the root of the dimension.
    """
    cdef double distances[PAIRS]
    cdef uint64_t random = 0
    cdef int found = 0
    cdef double wide
    cdef int _, one
    for _ in range(PAIRS + 4 * count):  # most pairs are zero when most points are level
        one = random_below(&random, count)
        distances[found] = distance_between(columns, dimension, one, random_below(&random, count))
        found += distances[found] > 0
        if found == PAIRS:
            break
    wide = quantile(distances, found, 0.75) / sqrt(dimension)
    return min(wide, CORE_SPAN * quantile(distances, found, 0.125)) if of_core else wide


cdef double spread_of(const double* values, int count) noexcept nogil:
    """Return the half-width of a uniform interval that is as wide as the values."""
    return half_width(&values, 1, count, True)


cdef double half_extent(const Block* points) noexcept nogil:
    """Return the half-width of a square or a cube that is as wide as the points."""
    return half_width(<const double**>points.values, points.dimension, points.count, False)


cdef void start_problem(
    const Shape* shape, const Points* given, const Options* options, const Block* pool,
    Problem* problem,
) noexcept nogil:
    problem.shape = shape[0]
    problem.options = options[0]
    cdef Block examined = scored_part(pool) if options.threshold else pool[0]
    problem.resolution = find_rounding(given, &examined)
    problem.reach = problem.span = 0
    problem.anchor_x, problem.anchor_y = pool.values[X][0], pool.values[Y][0]


cdef void measure_scene(Problem* problem, const Block* pool) noexcept nogil:
    cdef int last = pool.dimension - 1
    cdef const double** columns = <const double**>pool.values
    if problem.shape.metric == Metric.DISTANCE:  # a closed shape brings its own scale
        problem.reach = half_width(columns, pool.dimension, pool.count, not problem.shape.is_closed)
        problem.span = problem.reach
    else:
        problem.reach = spread_of(pool.values[last], pool.count)
        problem.span = half_width(columns, last, pool.count, True)


cdef void survey(Problem* problem, Pool* pool) noexcept nogil:
    """Measure the scene and its grid, and leave no copies of a point in the pool to mislead."""
    cdef const double* x = pool.block.values[X]
    cdef const double* y = pool.block.values[Y]
    cdef double nearest = fabs(x[0]) + fabs(y[0])
    cdef int i
    for i in range(min(pool.block.count, <int>PAIRS)):  # places from a stray would lose digits
        if fabs(x[i]) + fabs(y[i]) < nearest / CORE_SPAN:
            nearest, problem.anchor_x, problem.anchor_y = fabs(x[i]) + fabs(y[i]), x[i], y[i]
    if not problem.options.threshold:
        drop_repeats(pool)
        if problem.shape.metric != Metric.STANDARDISED:
            find_steps(&pool.block, problem.shape.metric, &problem.resolution)
    measure_scene(problem, &pool.block)


cdef void select_inliers(
    const Problem* problem, const Block* pool, const Candidate* candidate, Pool* band
) noexcept nogil:
    cdef double residuals[PADDED]
    problem.shape.residuals(pool, &candidate.model, residuals)
    select_band(pool, residuals, candidate.threshold, True, band)


cdef double narrowest_band(const Problem* problem, const Model* model) noexcept nogil:
    cdef BandLimits limits
    if problem.shape.metric == Metric.STANDARDISED:
        return SIGMAS_OF_NOISE
    limits = problem.shape.band_limits(model, &problem.resolution, problem.reach)
    return max(limits.rounding, STEPS_OF_NOISE * limits.step)


cdef double sector_length(const Problem* problem, const Model* model) noexcept nogil:
    """A closed shape far larger than the scene gets only a few sectors, as a wall should."""
    if problem.shape.is_closed:
        return min(problem.shape.length(model) / SECTORS, 0.5 * problem.span)
    return 2 * problem.span / SECTORS
