"""Least-squares polynomials: Chebyshev terms of x scaled to [-1, 1], solved by a streaming QR."""

import numpy as np

cimport numpy as cnp
from libc.float cimport DBL_EPSILON, DBL_MAX
from libc.math cimport fabs, isfinite, ldexp, sqrt
from libc.stdlib cimport calloc, free
from libc.string cimport memset

from fastfit._core.base.errors import DegenerateError

from fastfit._core.base.arguments cimport omits_nan, whole_number
from fastfit._core.base.types cimport Points, Scale, Status
from fastfit._core.base.workers cimport check_interrupt, run_tasks
from fastfit._core.data.faults cimport raise_fault
from fastfit._core.data.inputs cimport view_points, view_weights
from fastfit._core.data.origins cimport choose_origin, may_be_long
from fastfit._core.data.points cimport (
    LONG_CALL,
    Buffer,
    Extent,
    find_extent,
    kernels,
    largest,
    part_length,
    read_block,
)
from fastfit._core.solve.moments cimport exponent_of
from fastfit._kernels.point_table cimport (
    BLOCK,
    PLANE,
    ROWS,
    SPACE,
    STRIDE,
    WEIGHTED,
    WIDEST,
    Block,
    X,
    Y,
    weights_of,
)

cnp.import_array()

# Coefficients may lose this share of the curve's height, which no plot shows, or the fit's rms.
cdef double TOLERATED_LOSS = 1e-4

cdef enum:
    # Far above any useful fit: coefficients of plain x mean nothing long before this.
    MOST_DEGREE = 100
    ROW_MULTIPLE = 4 * WIDEST  # the kernels take four vectors at a time

# A term that adds less than this share of the first is rounding noise.
cdef double LEAST_PIVOT = 8 * DBL_EPSILON


cdef struct Design:
    const Points* points
    Scale scale
    double middle, inverse_half  # t = (x - middle) * inverse_half, in scaled units
    double base  # taken off y, so that an offset costs no digits
    int terms
    Py_ssize_t part_length
    double* triangles  # one for each part, of terms + 1 columns: y is the last


cdef inline int padded(int count) noexcept nogil:
    return (count + ROW_MULTIPLE - 1) // ROW_MULTIPLE * ROW_MULTIPLE


cdef double* zeros(size_t count) except NULL nogil:
    cdef double* memory = <double*>calloc(count, sizeof(double))
    if memory == NULL:
        with gil:
            raise MemoryError
    return memory


cdef void absorb_points(
    const Design* design, const Block* block, int first, double* strip, double* triangle
) noexcept nogil:
    cdef int count = min(block.count - first, <int>ROWS)
    cdef const double* x = block.values[X] + first
    cdef const double* y = block.values[Y] + first
    cdef double* last = strip + design.terms * STRIDE
    cdef double middle = design.middle
    cdef double inverse_half = design.inverse_half
    cdef double base = design.base
    cdef double t[ROWS]
    cdef int i
    if block.extras == WEIGHTED:
        for i in range(count):
            strip[i] = sqrt(weights_of(block)[first + i])
    else:
        for i in range(count):
            strip[i] = 1
    for i in range(count):
        t[i] = (x[i] - middle) * inverse_half
        last[i] = (y[i] - base) * strip[i]
    for i in range(count, padded(count)):
        strip[i] = t[i] = last[i] = 0
    kernels.chebyshev_columns(t, padded(count), design.terms, strip)
    kernels.absorb_rows(strip, padded(count), design.terms + 1, triangle)


cdef int absorb_part(void* context, Py_ssize_t part) except -1 nogil:
    cdef const Design* design = <const Design*>context
    cdef int width = design.terms + 1
    cdef Py_ssize_t start = part * design.part_length
    cdef Py_ssize_t stop = min(start + design.part_length, design.points.count)
    cdef double* strip = zeros(width * STRIDE)
    cdef Buffer buffer
    cdef Block block
    cdef int first
    try:
        while start < stop:
            read_block(design.points, start, &design.scale, &buffer, &block)
            first = 0
            while first < block.count:
                absorb_points(design, &block, first, strip, design.triangles + part * width * width)
                first += ROWS
            start += BLOCK
            if start < stop:
                check_interrupt()
    finally:
        free(strip)
    return 0


cdef int merge_parts(double* triangles, Py_ssize_t parts, int width) except -1 nogil:
    """A part's triangle stands for its points, so it is absorbed as rows like them."""
    cdef double* strip = zeros(width * STRIDE)
    cdef Py_ssize_t part
    cdef int row, column
    for part in range(1, parts):
        for row in range(width):
            for column in range(width):
                strip[column * STRIDE + row] = triangles[(part * width + row) * width + column]
        kernels.absorb_rows(strip, padded(width), width, triangles)
    free(strip)
    return 0


cdef int count_distinct(const Points* points, int enough) except -1 nogil:
    cdef double seen[MOST_DEGREE + 1]
    cdef Py_ssize_t start = 0
    cdef int found = 0
    cdef Buffer buffer
    cdef Block block
    cdef int i, j
    while start < points.count:
        read_block(points, start, NULL, &buffer, &block)
        for i in range(block.count):
            seen[found] = block.values[X][i]
            j = 0
            while seen[j] != seen[found]:
                j += 1
            found += j == found
            if found == enough:
                return found
        start += BLOCK
        check_interrupt()
    return found


cdef struct Solution:
    Py_ssize_t count
    int distinct
    double low, high, rms
    double series[MOST_DEGREE + 1]  # Chebyshev coefficients


cdef int back_substitute(const Design* design, Solution* solution) noexcept nogil:
    cdef int terms = design.terms
    cdef const double* row
    cdef double rest
    cdef int j, k
    for j in range(terms - 1, -1, -1):
        row = design.triangles + j * (terms + 1)
        if not fabs(row[j]) > LEAST_PIVOT * fabs(design.triangles[0]):
            return Status.CONSTANT_X
        rest = row[terms]
        for k in range(j + 1, terms):
            rest -= row[k] * solution.series[k]
        solution.series[j] = rest / row[j]
    solution.series[0] += design.base
    for j in range(terms):
        solution.series[j] = ldexp(solution.series[j], design.scale.y)
    solution.rms = fabs(design.triangles[(terms + 1) * (terms + 1) - 1] / design.triangles[0])
    solution.rms = ldexp(solution.rms, design.scale.y)
    return Status.OK


cdef inline int needed_exponent(double size) noexcept nogil:
    return 0 if 1e-50 < size < 1e50 else exponent_of(size)


cdef int solve(Points* points, int terms, Solution* solution) except -1 nogil:
    cdef Design design
    cdef Extent extent
    cdef Py_ssize_t parts
    cdef double origin[SPACE]
    cdef double low, high
    if find_extent(points, &extent):
        return Status.BAD_VALUE
    solution.count = <Py_ssize_t>extent.count
    if may_be_long(points) and choose_origin(points, origin):  # x is read about the middle
        origin[X] = origin[X] and 0.5 * extent.low[X] + 0.5 * extent.high[X]
        points.values[X].origin, points.values[Y].origin = origin[X], 0
    solution.distinct = count_distinct(points, terms)
    if solution.distinct < terms:
        return Status.TOO_FEW
    solution.low, solution.high = extent.low[X], extent.high[X]
    design.points = points
    design.terms = terms
    design.scale.x = needed_exponent(largest(&extent, X))
    design.scale.y = needed_exponent(largest(&extent, Y))
    design.scale.weight = needed_exponent(largest(&extent, PLANE))
    low, high = ldexp(solution.low, -design.scale.x), ldexp(solution.high, -design.scale.x)
    design.middle = 0 if points.values[X].origin else 0.5 * low + 0.5 * high
    design.inverse_half = 1 / (0.5 * high - 0.5 * low) if high > low else 1
    design.base = ldexp(min(max(0.0, extent.low[Y]), extent.high[Y]), -design.scale.y)
    design.part_length = part_length(points.count)
    parts = (points.count - 1) // design.part_length + 1
    design.triangles = zeros(parts * (terms + 1) * (terms + 1))
    try:
        run_tasks(absorb_part, &design, parts, 0.1 * points.count * (terms + 1) * (terms + 1))
        if parts > 1:
            merge_parts(design.triangles, parts, terms + 1)
        return back_substitute(&design, solution)
    finally:
        free(design.triangles)


def fit(x, y, degree, weights, nan_policy, /):
    """Return (Chebyshev series, lowest x, highest x, rms, n)."""
    cdef int terms = whole_number(degree, "degree", 0, MOST_DEGREE) + 1
    cdef Solution solution
    cdef Points points
    cdef int status
    _alive = view_points(x, y, &points)
    points.omit = omits_nan(nan_policy)
    if weights is not None:
        _extra = view_weights(weights, &points)
    if points.count * terms < LONG_CALL:
        status = solve(&points, terms, &solution)
    else:
        with nogil:
            status = solve(&points, terms, &solution)
    if status == Status.BAD_VALUE:
        raise_fault(&points, "")
    if status == Status.TOO_FEW:
        raise DegenerateError(
            f"too few points: degree {degree} needs {terms} distinct values of x, but "
            + (f"there are {solution.distinct}" if points.count else "the input is empty")
        )
    if status:
        raise DegenerateError(f"the values of x are too closely bunched to fix degree {degree}")
    if not kernels.all_within(solution.series, terms, -DBL_MAX, DBL_MAX):
        raise DegenerateError("the polynomial of these points lies outside the range of float64")
    series = tuple([solution.series[j] for j in range(terms)])
    return series, solution.low, solution.high, solution.rms, solution.count


cdef int check_cancellation(tuple series, double[::1] powers, double reach, double rms) except -1:
    """Refuse coefficients whose rounding alone would spoil the values, for x up to `reach`."""
    cdef long double terms = 0
    cdef double swing = sum(map(abs, series[1:]))
    cdef double lost
    cdef int k
    for k in range(powers.shape[0] - 1, -1, -1):
        terms = terms * reach + fabs(powers[k])
    # Any form of the polynomial rounds its own values, so only the excess counts.
    lost = <double>((terms - 2 * fabs(series[0])) * DBL_EPSILON / 2)
    if lost > max(rms, TOLERATED_LOSS * swing):
        raise ValueError(
            f"the powers of x cancel: in float64, coefficients would give values off by up to "
            f"{lost:.1g}; use predict(), which does not need them, or centre x or lower the degree"
        )
    return 0


def power_series(tuple series, double middle, double half, double rms, /):
    """Return the coefficients of x for a Chebyshev series of (x - middle) / half.

    Clenshaw's recurrence, on whole polynomials. It cancels, so it takes what extra digits the
    platform has.
    """
    cdef long double newer[MOST_DEGREE + 2]
    cdef long double older[MOST_DEGREE + 2]
    cdef long double below, product
    cdef int terms = len(series)
    cdef double[::1] out = np.empty(terms)
    cdef int j, k
    memset(newer, 0, (terms + 1) * sizeof(long double))
    memset(older, 0, (terms + 1) * sizeof(long double))
    for j in range(terms - 1, -1, -1):
        below = 0
        for k in range(terms - j):
            product = (below - middle * newer[k]) / half
            below = newer[k]
            newer[k] = (2 * product if j else product) - older[k]
            older[k] = below
        newer[0] += <double>series[j]
    for k in range(terms):
        out[k] = <double>newer[k]
        if not isfinite(out[k]):
            raise ValueError(
                f"the coefficient of power {k} lies outside the range of float64; predict() does "
                "not need it, and rescaling x or y brings it in"
            )
    check_cancellation(series, out, abs(middle) + half, rms)
    return out.base


def evaluate(tuple series, double middle, double half, cnp.ndarray values, /):
    """Replace each x of a contiguous float64 array by the series' value, by Clenshaw's method."""
    cdef double* x = <double*>cnp.PyArray_DATA(values)
    cdef Py_ssize_t left = cnp.PyArray_SIZE(values)
    cdef double coefficients[MOST_DEGREE + 1]
    cdef int terms = len(series)
    cdef int j
    for j in range(terms):
        coefficients[j] = series[j]
    while left > 0:
        kernels.chebyshev_values(coefficients, terms, middle, half, x, min(left, <Py_ssize_t>ROWS))
        x += ROWS
        left -= ROWS
