# The structs that every solver shares.
#
# A solver returns a Status. It returns -1 only with a Python exception set (Ctrl-C, no memory).
from libc.math cimport INFINITY
from libc.stdint cimport int8_t, int16_t, int64_t, uint8_t, uint64_t

from fastfit._kernels.point_table cimport MAX_COLUMNS, Block, Column, Extras, Model


cdef enum Status:
    OK
    NO_POINTS
    TOO_FEW
    IDENTICAL
    ISOTROPIC
    CONSTANT_X
    CONSTANT_Y
    COLLINEAR
    UNBOUNDED  # the larger the shape, the better it fits
    NOT_SURROUNDED  # the points do not go round the shape
    NO_HOLE  # too many centres would suit an inscribed circle about equally well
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


cdef struct Points:
    Column values[MAX_COLUMNS]
    int dimension
    Extras extras
    Py_ssize_t count
    bint omit  # leave out NaN and inf
    const uint8_t* keep  # if given, only the points flagged 1
    int mask_count
    Column masks[MAX_COLUMNS]  # of masked arrays: a point set in any is left out


cdef struct Scale:
    # Sums are of x / 2^scale.x and so on; z goes with y. All zero unless squares would leave
    # the range of a double.
    int16_t x, y, weight


cdef struct Options:
    int method  # an index into the shape's methods; 0 is the fit of least squared distance
    bint draft  # only the model is wanted, and may be approximate
    bint has_through
    double through_x, through_y
    double radius_low, radius_high  # 0 and inf when free, equal when fixed
    bint robust
    double threshold  # 0 to choose one from the data
    int samples  # a fixed number of samples; 0 to stop adaptively
    uint64_t seed
    double direction_x, direction_y, direction_z  # a unit vector; or zero, if it is free
    int lags  # of HAC errors; negative to choose by the number of points
    double confidence, quantile  # the level of Sen's interval, and its normal quantile


cdef inline void default_options(Options* options) noexcept nogil:
    options[0] = Options(0, False, False, 0, 0, 0, INFINITY, False, 0, 0, 0, 0, 0, 0, 0, 0, 0)


cdef enum:
    MOST_AXES = 64  # of an array: NumPy's own limit
    MOST_DETAILS = 21  # a covariance of six parameters

cdef enum:  # Fit.flags, as pickles store them
    CONSTRAINED = 1  # through a given point, or of a given radius
    GIVEN_SIGMAS = 2
    TESTED = 4  # against chance, so SIGNIFICANT is meaningful
    SIGNIFICANT = 8
    VOTED = 16  # so `votes` is meaningful
    VERTICAL_RESIDUALS = 32
    # Bits from 1 << 10 up are each shape's own.


cdef struct Fit:
    # The model and threshold are in the user's units, the statistics in those of `scale`.
    Model model
    int64_t n
    double weight  # sum of w
    double squares  # sum of w r^2
    double variance  # of a residual of unit weight; a fit of form has its squared form error here
    double details[MOST_DETAILS]  # whatever else the shape keeps, such as a covariance
    double threshold  # of an inlier's residual; 0 if no inliers were chosen
    int64_t votes
    Scale scale
    int16_t flags
    int8_t status


ctypedef int (*Fitter)(const Points*, const Options*, Fit*) except -1 nogil
# Fits up to RUN blocks, read from columns like those of the Points, and sets each Fit.status. It
# returns nonzero, having done nothing, if they must go through the Fitter one by one.
ctypedef int (*RunFitter)(const Points*, const Block*, int, const Options*, Fit*) except -1 nogil
