# Passes over points, and the views of points that they read.
from libc.stdint cimport uint8_t

from fastfit._core.base.types cimport Points, Scale
from fastfit._kernels.point_table cimport (
    MAX_COLUMNS,
    PADDED,
    PLANE,
    UNWEIGHTED,
    WEIGHTED,
    Block,
    Column,
    Extras,
    Kind,
    PointKernels,
    X,
    Y,
    columns_of,
)

cdef PointKernels kernels


cdef struct Buffer:
    double values[MAX_COLUMNS][PADDED]
    uint8_t keep[PADDED]


cdef enum:
    MAX_STATE = 64  # doubles: the most that a Pass may accumulate
    # Calls on fewer points keep the GIL: beside a busy thread, getting it back takes milliseconds.
    LONG_CALL = 20_000


cdef enum Reading:
    SELECTED  # only the points that take part; see read_block
    SELECTED_OR_PAIRS  # the step also understands Block.pairs
    IN_PLACE  # every point, at its own index; see read_in_place


cdef struct Pass:
    # One loop over the points. The state starts as zero bytes, which must mean "nothing yet".
    void (*step)(const Block* block, const void* settings, void* state) noexcept nogil
    void (*merge)(void* state, const void* other) noexcept nogil  # NULL adds them as doubles
    size_t size  # of the state
    double nanoseconds  # the rough cost of a point, which decides whether to use threads
    Reading reading


cdef struct Extent:
    double low[MAX_COLUMNS]
    double high[MAX_COLUMNS]
    double count
    double faults  # nonzero if any value is NaN or inf


cdef int read_block(
    const Points* points, Py_ssize_t start, const Scale* scale, Buffer* buffer, Block* block
) noexcept nogil
cdef int read_run(const Points* groups, int count, Buffer* buffer, Block* blocks) noexcept nogil
cdef void read_in_place(
    const Points* points, Py_ssize_t start, Buffer* buffer, Block* block
) noexcept nogil
cdef void convert_if_short(Points* points, Buffer* buffer) noexcept nogil
cdef int sweep(
    const Points* points, const Scale* scale, const Pass* loop, const void* settings, void* state
) except -1 nogil
cdef int find_extent(const Points* points, Extent* extent) except -1 nogil
cdef Py_ssize_t part_length(Py_ssize_t count) noexcept nogil
cdef double precision(const Column* column) noexcept nogil


cdef inline double largest(const Extent* extent, int column) noexcept nogil:
    return max(-extent.low[column], extent.high[column])


cdef inline Column plain_column(const double* values) noexcept nogil:
    return Column(
        <const char*>values, sizeof(double), 0, Kind.FLOAT64, sizeof(double), False, False,
        Kind.FLOAT64,
    )


cdef inline Block pair_block(const double* x, const double* y, int count) noexcept nogil:
    cdef Block block
    cdef int column
    block.values[X], block.values[Y] = x, y
    for column in range(<int>PLANE, <int>MAX_COLUMNS):
        block.values[column] = NULL
    block.dimension, block.extras = PLANE, UNWEIGHTED
    block.count, block.start, block.pairs = count, 0, NULL
    block.pair_kind = Kind.FLOAT64
    return block


cdef inline bint is_plain(const Column* column) noexcept nogil:
    return column.kind == Kind.FLOAT64 and column.stride == sizeof(double) and not column.awkward


cdef inline bint takes_every_point(const Points* points) noexcept nogil:
    return points.extras == UNWEIGHTED and not (
        points.omit or points.keep != NULL or points.mask_count
    )


cdef inline bint is_selective(const Points* points) noexcept nogil:
    return points.extras == WEIGHTED or points.omit or points.keep != NULL or points.mask_count


cdef inline int count_columns(const Points* points) noexcept nogil:
    return points.dimension + <int>points.extras


cdef inline void start_points(
    Points* points, int dimension, Extras extras, Py_ssize_t count
) noexcept nogil:
    points.dimension = dimension
    points.extras = extras
    points.count = count
    points.omit = False
    points.keep = NULL
    points.mask_count = 0


cdef inline void view_block(const Block* block, Points* points) noexcept nogil:
    cdef int column
    start_points(points, block.dimension, block.extras, block.count)
    for column in range(columns_of(block)):
        points.values[column] = plain_column(block.values[column])
