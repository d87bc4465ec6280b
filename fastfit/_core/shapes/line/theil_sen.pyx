"""Theil and Sen's line, with Sen's interval and Mann and Kendall's test.

The slope is the median of those of all pairs whose x differ, and the line passes through the median
of the residuals. Kendall's S is the number of rising pairs less that of falling ones.
"""

from libc.math cimport INFINITY, M_PI, NAN, fabs, isfinite, rint, sqrt
from libc.stdint cimport int64_t
from libc.stdlib cimport free
from libc.string cimport memcpy

from fastfit._core.base.lists cimport allocate
from fastfit._core.base.types cimport Status
from fastfit._core.data.points cimport Buffer, read_block
from fastfit._core.shapes.fields cimport grown
from fastfit._core.shapes.line.crossings cimport (
    MOST_RANKS,
    Mark,
    Sweep,
    find_slopes,
    series_kernels,
    start_sweep,
    turn,
)
from fastfit._core.shapes.line.fit cimport solve_line
from fastfit._core.shapes.line.model cimport (
    CONFIDENCE,
    KENDALL_TAU,
    KENDALL_Z,
    LEVEL_ERROR,
    OWN_ERRORS,
    PIVOT,
    RANKED,
    SLOPE,
    SLOPE_ERROR,
    SLOPE_HIGH,
    SLOPE_LOW,
    Method,
)
from fastfit._core.solve.moments cimport Moments, Purpose, measure
from fastfit._kernels.point_table cimport BLOCK, WIDEST, Block, X, Y, planar
from fastfit._kernels.series_table cimport PairCounts

# Up to this many points, listing every pair is faster than sorting the points several times.
cdef Py_ssize_t MOST_LISTED = 400
# A Gaussian's standard deviation over its median absolute deviation.
cdef double SIGMAS_PER_MAD = 1.482602218505602


cdef struct Ties:  # sums over the sets of t equal values
    double pairs  # t (t - 1)
    double triples  # t (t - 1) (t - 2)


cdef struct Series:
    Py_ssize_t count
    double* x
    double* y
    double* values  # room for every pair's slope, or for every point
    double* spare
    Ties tied_x, tied_y
    PairCounts pairs
    double variance  # of S, if there is no trend
    int64_t ranks[MOST_RANKS]  # the interval's low end, the middle two, and its high end
    double slopes[MOST_RANKS]
    bint is_bounded  # there are enough pairs for an interval


cdef inline void add_tie(Ties* ties, double earlier) noexcept nogil:
    """Count a value that equals so many before it."""
    ties.pairs += 2 * earlier
    ties.triples += 3 * earlier * (earlier - 1)


cdef Ties count_ties(const double* values, Py_ssize_t count) noexcept nogil:
    cdef Ties ties = Ties(0, 0)
    cdef Py_ssize_t i, j, earlier
    for i in range(1, count):
        earlier = 0
        for j in range(i):
            earlier += values[j] == values[i]
        add_tie(&ties, earlier)
    return ties


cdef Ties count_runs(const Sweep* sweep, bint of_x, bint of_y) noexcept nogil:
    """Count ties in these coordinates, where the sweep has made them neighbours."""
    cdef const Mark* marks = sweep.marks
    cdef Ties ties = Ties(0, 0)
    cdef Py_ssize_t i, earlier = 0
    for i in range(1, sweep.count):
        earlier += 1
        if of_x and marks[i].x != marks[i - 1].x or of_y and marks[i].y != marks[i - 1].y:
            earlier = 0
        add_tie(&ties, earlier)
    return ties


cdef void choose_ranks(Series* series, double quantile) noexcept nogil:
    """The variance is Kendall's, with ties in both x and y; the interval is Sen's (1968)."""
    cdef double n = series.count, pairs = n * (n - 1), triples = pairs * (n - 2), reach
    cdef Ties x = series.tied_x, y = series.tied_y
    cdef int64_t sloped = series.pairs.sloped, low
    series.variance = (pairs - x.pairs) * (pairs - y.pairs) / (2 * pairs)
    if triples:
        series.variance += (triples - x.triples) * (triples - y.triples) / (9 * triples)
    reach = quantile * sqrt(series.variance)
    low = <int64_t>rint((sloped - reach) / 2) - 1
    series.is_bounded = low >= 0 and n > 2
    series.ranks[1], series.ranks[2] = (sloped - 1) // 2, sloped // 2
    series.ranks[0] = min(max(low, 0), series.ranks[1])
    series.ranks[3] = sloped - 1 - series.ranks[0]


cdef void list_pairs(Series* series, double quantile) noexcept nogil:
    cdef PairCounts pairs = series_kernels.pair_slopes(
        series.x, series.y, <int>series.count, series.values
    )
    cdef int64_t every = series.count * (series.count - 1) // 2
    series.pairs, series.tied_x, series.tied_y = pairs, Ties(0, 0), Ties(0, 0)
    if pairs.sloped < every:
        series.tied_x = count_ties(series.x, series.count)
    if pairs.rising + pairs.falling < every:
        series.tied_y = count_ties(series.y, series.count)
    choose_ranks(series, quantile)
    series_kernels.order_statistics(
        series.values, pairs.sloped, series.spare, series.ranks, MOST_RANKS, series.slopes
    )


cdef bint sweep_pairs(Series* series, double quantile) except -1 nogil:
    cdef int64_t every = series.count * (series.count - 1) // 2, level
    cdef Ties repeats
    cdef Sweep sweep
    sweep.marks = NULL
    try:
        start_sweep(&sweep, series.x, series.y, series.count)
        series.tied_x, repeats = count_runs(&sweep, True, False), count_runs(&sweep, True, True)
        turn(&sweep, -sweep.least_step)
        series.tied_y = count_runs(&sweep, False, True)
        level = <int64_t>((series.tied_y.pairs - repeats.pairs) / 2)
        series.pairs.sloped = every - <int64_t>(series.tied_x.pairs / 2)
        series.pairs.falling = sweep.below
        series.pairs.rising = series.pairs.sloped - sweep.below - level
        choose_ranks(series, quantile)
        return find_slopes(&sweep, series.pairs.sloped, series.ranks, MOST_RANKS, series.slopes)
    finally:
        free(sweep.marks)


cdef double median(Series* series) noexcept nogil:
    """Return that of the first values, one for each point."""
    cdef int64_t[2] ranks = [(series.count - 1) // 2, series.count // 2]
    cdef double middle[2]
    series_kernels.order_statistics(series.values, series.count, series.spare, ranks, 2, middle)
    return 0.5 * middle[0] + 0.5 * middle[1]


cdef void place_line(Series* series, double slope, double mean_x, Fit* fit) noexcept nogil:
    """Anchor the line at the median x, which no stray can pull away from the points."""
    cdef Py_ssize_t i, count = series.count
    cdef double x, y, rise, squares = 0, sigma
    memcpy(series.values, series.x, count * sizeof(double))
    x = median(series)
    for i in range(count):
        series.values[i] = series.y[i] - slope * (series.x[i] - x)
    y = median(series)
    for i in range(count):
        rise = (series.y[i] - y) - slope * (series.x[i] - x)
        series.values[i] = fabs(rise)
        squares += rise * rise
    sigma = SIGMAS_PER_MAD * median(series) if count > 2 else NAN
    fit.model = planar(grown(x, fit.scale.x), grown(y, fit.scale.y), -fit.details[SLOPE], 1, 0)
    fit.squares, fit.variance = squares, sigma * sigma
    fit.details[PIVOT] = grown(mean_x - x, fit.scale.x)
    # The standard error of a median of Gaussian noise.
    fit.details[LEVEL_ERROR] = grown(sigma * sqrt(M_PI / 2 / count), fit.scale.y)


cdef void report_ranks(const Series* series, const Options* options, Fit* fit) noexcept nogil:
    cdef double score = series.pairs.rising - series.pairs.falling
    cdef double untied_y = 0.5 * (series.count * (series.count - 1.0) - series.tied_y.pairs)
    cdef double low = grown(series.slopes[0], fit.scale.y - fit.scale.x)
    cdef double high = grown(series.slopes[3], fit.scale.y - fit.scale.x)
    if not series.is_bounded:
        low, high = -INFINITY, INFINITY
    fit.details[SLOPE_LOW], fit.details[SLOPE_HIGH] = low, high
    fit.details[SLOPE_ERROR] = (high - low) / (2 * options.quantile)
    fit.details[CONFIDENCE] = options.confidence
    fit.details[KENDALL_TAU] = score / sqrt(series.pairs.sloped * untied_y)
    # S moves in steps of two, so one is taken off for continuity.
    fit.details[KENDALL_Z] = (fabs(score) - 1) / sqrt(series.variance) if score else 0


cdef void copy_points(const Points* points, const Fit* fit, Series* series) noexcept nogil:
    cdef Py_ssize_t start = 0, copied = 0
    cdef Buffer buffer
    cdef Block block
    cdef int i
    while start < points.count:
        read_block(points, start, &fit.scale, &buffer, &block)
        block.count = <int>min(<Py_ssize_t>block.count, series.count - copied)
        memcpy(series.x + copied, block.values[X], block.count * sizeof(double))
        memcpy(series.y + copied, block.values[Y], block.count * sizeof(double))
        start, copied = start + BLOCK, copied + block.count
    series.count = copied
    for i in range(WIDEST):
        series.x[copied + i] = series.y[copied + i] = NAN


cdef int fit_theil_sen(const Points* points, const Options* options, Fit* fit) except -1 nogil:
    cdef Options plain = options[0]
    cdef Py_ssize_t length, room
    cdef Moments moments
    cdef Series series
    cdef double slope
    cdef int status
    plain.method = Method.OLS
    if measure(points, Purpose.REGRESSION, &moments):
        return Status.BAD_VALUE
    status = solve_line(&moments, &plain, fit)  # for its checks, its scale and its r squared
    if status:
        return status
    series.count, length = fit.n, fit.n + WIDEST
    room = length + (fit.n * (fit.n - 1) // 2 if fit.n <= MOST_LISTED else 0)
    series.x = <double*>allocate(2 * (length + room) * sizeof(double))
    series.y, series.values = series.x + length, series.x + 2 * length
    series.spare = series.values + room
    try:
        copy_points(points, fit, &series)
        if fit.n <= MOST_LISTED:
            list_pairs(&series, options.quantile)
        elif not sweep_pairs(&series, options.quantile):
            return Status.OUT_OF_RANGE
        slope = 0.5 * series.slopes[1] + 0.5 * series.slopes[2] + 0.0
        fit.details[SLOPE] = grown(slope, fit.scale.y - fit.scale.x)
        if not isfinite(fit.details[SLOPE]):
            return Status.OUT_OF_RANGE
        place_line(&series, slope, moments.origin_x + moments.mean_x, fit)
        report_ranks(&series, options, fit)
    finally:
        free(series.x)
    fit.flags |= OWN_ERRORS | RANKED
    return Status.OK
