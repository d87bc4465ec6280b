"""Least-squares polynomials: Chebyshev terms of x scaled to [-1, 1], solved by a streaming QR."""

cimport numpy as cnp
from libc.float cimport DBL_EPSILON
from libc.math cimport NAN, fabs, isfinite, ldexp, sqrt
from libc.stdlib cimport calloc, free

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
from fastfit._core.shapes.fields cimport grown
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

cdef enum:
    ROW_MULTIPLE = 4 * WIDEST  # the kernels take four vectors at a time

# A diagonal entry of R under this share of the first is rounding noise.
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


cdef int back_substitute(const double* triangle, int terms, double* series) noexcept nogil:
    cdef const double* row
    cdef double rest
    cdef int j, k
    for j in range(terms - 1, -1, -1):
        row = triangle + j * (terms + 1)
        if not fabs(row[j]) > LEAST_PIVOT * fabs(triangle[0]):
            return Status.CONSTANT_X
        rest = row[terms]
        for k in range(j + 1, terms):
            rest -= row[k] * series[k]
        series[j] = rest / row[j]
    return Status.OK


cdef int report(const Design* design, Solution* solution) noexcept nogil:
    cdef const double* triangle = design.triangles
    cdef double first = fabs(triangle[0])
    cdef int terms = design.terms, j, k
    if back_substitute(triangle, terms, solution.series):
        return Status.CONSTANT_X
    solution.series[0] += design.base
    for j in range(terms):
        solution.series[j] = grown(solution.series[j], design.scale.y)
        if not isfinite(solution.series[j]):
            return Status.OUT_OF_RANGE
    solution.summary.rms = grown(fabs(triangle[terms * (terms + 2)]) / first, design.scale.y)
    solution.summary.root_weight = first * sqrt(grown(1, design.scale.weight))
    solution.summary.threshold, solution.summary.inflation = NAN, 1
    for j in range(terms if solution.factor != NULL else 0):
        for k in range(terms):
            solution.factor[j * terms + k] = triangle[j * (terms + 1) + k] / first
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
    solution.summary.n = extent.count
    if may_be_long(points) and choose_origin(points, origin):  # x is read about the middle
        origin[X] = origin[X] and 0.5 * extent.low[X] + 0.5 * extent.high[X]
        points.values[X].origin, points.values[Y].origin = origin[X], 0
    solution.distinct = count_distinct(points, terms)
    if solution.distinct < terms:
        return Status.TOO_FEW
    solution.summary.low, solution.summary.high = extent.low[X], extent.high[X]
    design.points = points
    design.terms = terms
    design.scale.x = needed_exponent(largest(&extent, X))
    design.scale.y = needed_exponent(largest(&extent, Y))
    design.scale.weight = needed_exponent(largest(&extent, PLANE))
    low, high = grown(extent.low[X], -design.scale.x), grown(extent.high[X], -design.scale.x)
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
        return report(&design, solution)
    finally:
        free(design.triangles)


cdef int refuse(int status, const Points* points, int terms, int distinct) except -1:
    if status == Status.BAD_VALUE:
        raise_fault(points, "")
    if status == Status.TOO_FEW:
        raise DegenerateError(
            f"too few points: degree {terms - 1} needs {terms} distinct values of x, but "
            + (f"there are {distinct}" if points.count else "the input is empty")
        )
    if status == Status.OUT_OF_RANGE:
        raise DegenerateError("the polynomial of these points lies outside the range of float64")
    raise DegenerateError(f"the values of x are too closely bunched to fix degree {terms - 1}")


def count_terms(degree, /):
    return whole_number(degree, "degree", 0, MOST_DEGREE) + 1


def fit(x, y, degree, weights, nan_policy, /):
    """Return (Chebyshev series, lowest x, highest x, rms, n, sqrt(sum(w)), factor)."""
    cdef int terms = whole_number(degree, "degree", 0, MOST_DEGREE) + 1
    cdef cnp.npy_intp size = terms * terms
    cdef cnp.ndarray factor = cnp.PyArray_EMPTY(1, &size, cnp.NPY_DOUBLE, 0)
    cdef double series[MOST_DEGREE + 1]
    cdef Solution solution
    cdef Points points
    cdef int status
    solution.series, solution.factor = series, <double*>cnp.PyArray_DATA(factor)
    _alive = view_points(x, y, &points)
    points.omit = omits_nan(nan_policy)
    if weights is not None:
        _extra = view_weights(weights, &points)
    if points.count * terms < LONG_CALL:
        status = solve(&points, terms, &solution)
    else:
        with nogil:
            status = solve(&points, terms, &solution)
    if status:
        refuse(status, &points, terms, solution.distinct)
    cdef Summary summary = solution.summary
    return (
        tuple([series[j] for j in range(terms)]), summary.low, summary.high, summary.rms,
        <Py_ssize_t>summary.n, summary.root_weight, factor,
    )
