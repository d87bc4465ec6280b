# The structs that every solver shares.
#
# A solver returns a Status. It returns -1 only with a Python exception set (Ctrl-C, no memory).
from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint64_t

from fastfit._kernels.point_table cimport MAX_COLUMNS, Block, Column, Model


cdef enum Status:
    OK
    NO_POINTS
    TOO_FEW
    IDENTICAL
    ISOTROPIC
    CONSTANT_X
    CONSTANT_Y
    COLLINEAR
    STRAIGHT
    NO_CONSENSUS
    OUT_OF_RANGE
    NOT_CONVERGED
    BAD_VALUE


cdef inline int public_status(int status) noexcept nogil:
    """Return the number that fastfit.Status and capi.pxd give it. Pickles store these."""
    if status == Status.OK:
        return 0
    if status == Status.NO_POINTS or status == Status.TOO_FEW:
        return 1
    return 3 if status == Status.NOT_CONVERGED else 4 if status == Status.BAD_VALUE else 2


cdef enum Method:  # The numbers are stored in pickles.
    ORTHOGONAL = 0
    OLS = 1
    DEMING = 2
    YORK = 3
    GEOMETRIC = 4
    HYPER = 5
    TAUBIN = 6
    PRATT = 7
    KASA = 8
    THREE_POINT = 9
    SVR = 10
    EDGES = 11


cdef struct Points:
    Column values[MAX_COLUMNS]
    int columns
    Py_ssize_t count
    bint omit  # leave out NaN and inf
    const uint8_t* keep  # if given, only the points flagged 1
    int mask_count
    Column masks[MAX_COLUMNS]  # of masked arrays: a point set in any is left out


cdef struct Scale:
    # Sums are of x / 2^scale.x and so on. All zero unless squares would overflow or underflow.
    int16_t x, y, weight


cdef struct Options:
    Method method
    bint draft  # only the model is wanted, and may be approximate
    bint has_through
    double through_x, through_y
    double radius_low, radius_high  # 0 and inf when free, equal when fixed
    bint robust
    double threshold  # 0 to choose one from the data
    int samples  # a fixed number of samples; 0 to stop adaptively
    uint64_t seed


cdef enum:  # Fit.details of a line. A circle's are its covariance / variance: xx xy xr yy yr rr.
    SLOPE = 0
    SPREAD = 1  # variance / spread is that of the slope for y on x, and of the angle otherwise
    R_SQUARED = 2

cdef enum:  # Fit.flags
    CONSTRAINED = 1  # through a given point, or of a given radius
    GIVEN_SIGMAS = 2
    TESTED = 4  # against chance
    SIGNIFICANT = 8
    VOTED = 16


cdef struct Fit:
    # The model and threshold are in the user's units, the statistics in those of `scale`.
    Model model
    int64_t n
    double weight  # sum of w
    double squares  # sum of w r^2
    double variance  # of a residual of unit weight
    double details[6]
    double threshold  # 0 if no point was tested
    int32_t votes
    Scale scale
    int16_t method, status, flags


ctypedef int (*Fitter)(const Points*, const Options*, Fit*) except -1 nogil
# Fits up to RUN blocks, read from columns like those of the Points, and sets each Fit.status. It
# returns nonzero, having done nothing, if they need the Fitter's slower care.
ctypedef int (*RunFitter)(const Points*, const Block*, int, const Options*, Fit*) except -1 nogil
