# What the point kernels take and give.
from libc.stdint cimport uint8_t

from fastfit._kernels.scoring_table cimport ScoringKernels

cdef enum:
    BLOCK = 1024  # points per kernel call: x and y stay in the first-level cache
    MAX_COLUMNS = 5  # x, y, two sigmas and their correlation
    WIDEST = 8  # the most lanes in any instruction set's vector
    PADDED = BLOCK + WIDEST  # an output may be written up to a whole vector past its end
    # One short fit is a chain of divisions and square roots, each waiting for the last. Taking
    # this many fits through each stage together lets the CPU overlap them.
    RUN = 16
    MOST_ACROSS = 256  # groups that are converted side by side
    ROWS = 256  # design-matrix rows at a time: a dozen columns stay in the first-level cache
    STRIDE = ROWS + 8  # between its columns, so that they do not share cache sets

cdef enum:  # A point's columns are its coordinates, and then its extras.
    X = 0
    Y = 1
    Z = 2
    PLANE = 2  # dimensions
    SPACE = 3
    SIGMA_X = 2  # only points in the plane have errors
    SIGMA_Y = 3
    CORRELATION = 4

cdef enum Extras:  # each is its number of columns
    UNWEIGHTED = 0
    WEIGHTED = 1
    WITH_ERRORS = 3

cdef extern from *:
    # Mean squares and total weights in this range can be cubed safely; others are rescaled.
    const double SMALLEST_SAFE "1e-50"
    const double LARGEST_SAFE "1e50"
    # Spreads that differ by over this share are taken as unequal, however coarse the coordinates.
    const double CLEARLY_ELONGATED "1e-3"
    const double LEAST_POSITIVE "5e-324"  # of all doubles

cdef enum Kind:
    FLOAT64
    FLOAT32
    INT64
    INT32
    INT16
    INT8
    UINT64
    UINT32
    UINT16
    UINT8
    FLOAT16
    LONG_DOUBLE


cdef struct Column:
    const char* data
    Py_ssize_t stride
    double origin  # subtracted before rounding, from numbers too long for a double; else 0
    Kind kind
    uint8_t size
    uint8_t awkward  # unaligned or byte-swapped
    uint8_t swapped
    uint8_t stored  # the input's own Kind, which sets the precision even after conversion


cdef struct Block:
    const double* values[MAX_COLUMNS]
    int dimension
    Extras extras
    int count
    Py_ssize_t start  # of the stretch of input that it was read from
    # Moments can read a plain (n, 2) array of floats where it lies, in place of `values`.
    const char* pairs
    Kind pair_kind


cdef inline int columns_of(const Block* block) noexcept nogil:
    return block.dimension + <int>block.extras


cdef inline const double* weights_of(const Block* block) noexcept nogil:
    return block.values[block.dimension]


cdef inline double value_at(const Block* block, int column, int index) noexcept nogil:
    if block.pairs == NULL:
        return block.values[column][index]
    if block.pair_kind == Kind.FLOAT32:
        return (<const float*>block.pairs)[2 * index + column]
    return (<const double*>block.pairs)[2 * index + column]


cdef struct Model:
    # Any shape: an anchor, a direction and up to two lengths. Its descriptor says what each means.
    double x, y
    double normal_x, normal_y
    double level
    double z, normal_z
    double minor


cdef inline Model planar(
    double x, double y, double normal_x, double normal_y, double level
) noexcept nogil:
    return Model(x, y, normal_x, normal_y, level, 0, 0, 0)


cdef struct MomentRun:  # see Moments in _core/solve/moments.pxd
    # In: sums are of u = x - origin_x, v = y - origin_y, e = v - shear u, and z = uu + vv.
    double origin_x[RUN]
    double origin_y[RUN]
    double shear[RUN]
    # Out. The circle's z is still taken from the origin.
    double weight[RUN]
    double mean_x[RUN]
    double mean_y[RUN]
    double xx[RUN]
    double slope[RUN]
    double rss[RUN]
    double xz[RUN]
    double yz[RUN]
    double zz[RUN]
    double is_settled[RUN]  # 0 if the sums cancelled or overflowed


cdef struct Axes:
    double along_x, along_y  # the unit direction of greatest spread; along_x >= 0
    double run, rise  # the same direction before it is normalised
    double major, minor  # weighted sums of squares along and across it
    double gap  # major - minor


cdef struct AxesRun:
    # In: as in Moments.
    double xx[RUN]
    double slope[RUN]
    double rss[RUN]
    # Out: as in Axes.
    double along_x[RUN]
    double along_y[RUN]
    double run[RUN]
    double rise[RUN]
    double major[RUN]
    double minor[RUN]
    double gap[RUN]


cdef struct AlgebraicForm:  # see algebraic.pyx
    bint has_root
    double pratt  # p
    double growth  # of the squared radius with e


cdef struct AlgebraicRun:
    # In: each fit's moments on its principal axes (u, v).
    double weight[RUN]
    double major[RUN]
    double minor[RUN]
    double uz[RUN]
    double vz[RUN]
    double zz[RUN]
    # Out: the direction from the centroid to the centre, and how far the arc lies the other way.
    double toward_u[RUN]
    double toward_v[RUN]
    double gap[RUN]
    double curvature[RUN]


cdef struct Arc:
    # A circle or line by a point on it (origin + anchor), the normal there, and its curvature.
    double origin_x, origin_y
    double anchor_x, anchor_y
    double normal_x, normal_y
    double curvature


cdef struct ArcSums:
    # Of the distances d, by (shift along the normal, turn, curvature). Symmetric matrices are
    # stored as 00, 01, 02, 11, 12, 22.
    double squares
    double information[6]  # J' W J
    double gradient[3]  # of squares / 2
    double hessian[6]  # likewise


cdef struct YorkFrame:
    # A line, in coordinates (p - (x, y)) * per; sigmas are multiplied by per_sigma as well.
    double x, y, per_x, per_y, per_sigma
    double normal_x, normal_y, level


cdef struct YorkSums:  # weighted by w, one over the variance of r; see york.pyx
    double w, r, rr, t, rt, tt, g, gr


cdef struct Mixture:
    double inverse_sigma
    double odds  # of an outlier against an inlier at zero residual
    double window  # in sigmas; points beyond it are ignored


cdef struct MixtureSums:
    double points, inliers, squares


ctypedef void (*ResidualKernel)(const Block*, const Model*, double*) noexcept nogil
# Gives how far along the model each point lies from the point (x, y).
ctypedef void (*PlaceKernel)(const Block*, const Model*, double x, double y, double*) noexcept nogil


cdef struct PointKernels:
    void (*convert)(const Column*, Py_ssize_t, int, double*) noexcept nogil
    void (*convert_across)(const Column*, Py_ssize_t, int, int, Py_ssize_t, double*) noexcept nogil
    bint (*convert_pairs)(const char*, Kind, int, double*, double*) noexcept nogil
    bint (*convert_triples)(const char*, Kind, int, double*) noexcept nogil
    bint (*all_within)(const double*, int, double, double) noexcept nogil
    void (*keep_within)(const double*, int, double, double, uint8_t*) noexcept nogil
    int (*compact)(const double*, const uint8_t*, int, double*) noexcept nogil
    double (*largest)(const double*, int) noexcept nogil
    bint (*span)(const double*, int, double*, double*) noexcept nogil
    void (*line_moments)(const Block*, int, MomentRun*) noexcept nogil
    void (*circle_moments)(const Block*, int, MomentRun*) noexcept nogil
    void (*axes)(AxesRun*, int) noexcept nogil
    void (*solve_algebraic)(AlgebraicRun*, int, const AlgebraicForm*) noexcept nogil
    double (*circle_squares)(const Block*, const Model*) noexcept nogil
    void (*arc_information)(const Block*, const Arc*, ArcSums*) noexcept nogil
    void (*arc_rough_gradient)(const Block*, const Arc*, ArcSums*) noexcept nogil
    void (*arc_derivatives)(const Block*, const Arc*, ArcSums*) noexcept nogil
    void (*chebyshev_columns)(const double*, int, int, double*) noexcept nogil
    void (*chebyshev_values)(const double*, int, double, double, double*, int) noexcept nogil
    void (*absorb_rows)(double*, int, int, double*) noexcept nogil
    void (*total_weights)(const Block*, const YorkFrame*, double*, double*, double*) noexcept nogil
    void (*inverse_squares)(const double*, int, double*) noexcept nogil
    void (*york_sums)(const Block*, const YorkFrame*, YorkSums*) noexcept nogil
    void (*predict)(const double*, Py_ssize_t, const Model*, double*) noexcept nogil
    ResidualKernel standardised_residuals
    ResidualKernel line_residuals
    ResidualKernel circle_residuals
    ResidualKernel rough_circle_residuals
    PlaceKernel line_places
    PlaceKernel circle_places
    double (*absolute_sum)(const double*, int) noexcept nogil
    void (*flag)(const double*, int, double, uint8_t*) noexcept nogil
    int (*mark)(const double*, int, double, bint, uint8_t*) noexcept nogil
    double (*support)(const double*, int, double) noexcept nogil
    void (*memberships)(const double*, int, const Mixture*, double*, MixtureSums*) noexcept nogil
    ScoringKernels scoring
