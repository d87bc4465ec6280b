# The reweighting loops of an MM-estimate with Tukey's biweight, for any kind of model.
#
# The support of n residuals at a width c is the sum of max(1 - (r / c)^2, 0)^3. A model's scale is
# the width at which that equals a wanted number of points. The S-estimate is the model of least
# scale, and the MM-estimate climbs from it to the greatest support at a wider, fixed width.
from libc.math cimport sqrt

from fastfit._core.data.points cimport kernels
from fastfit._kernels.point_table cimport PADDED

cdef extern from *:
    # Widths, in sigmas of Gaussian noise: for a breakdown point of one half, and 95% efficiency.
    const double RESISTANT "1.548"
    const double EFFICIENT "4.685"
    # A Gaussian's resistant scale over its median absolute value: 1.548 / 0.6745.
    const double SCALE_PER_MEDIAN "2.3"

cdef enum:
    REFITS = 8  # of a promising model; each about halves its error


cdef struct Reweighting:
    int count  # of points, up to BLOCK
    void* model  # with its points, as the two functions need them
    void (*residuals)(const void* model, double* out) noexcept nogil
    # Fit to the weights, which may be overwritten. Return false if they fix no model.
    bint (*refit)(void* model, double* weights) except -1 nogil


cdef inline double improved_scale(
    double scale, int count, double support, double wanted
) noexcept nogil:
    """Take one fixed-point step towards the scale whose support is `wanted`."""
    return scale * sqrt((count - support) / (count - wanted))


cdef inline double minimise_scale(
    Reweighting task, double scale, double wanted, double least, double* residuals
) except -1 nogil:
    """Descend to a local S-estimate; return its scale, at least `least`, and its `residuals`."""
    cdef double weights[PADDED]
    cdef double support
    cdef int step
    for step in range(<int>REFITS + 1):
        task.residuals(task.model, residuals)
        support = kernels.scoring.biweights(residuals, task.count, scale, weights)
        scale = max(improved_scale(scale, task.count, support, wanted), least)
        if step == REFITS or not task.refit(task.model, weights):
            break
    return scale


cdef inline double maximise_support(
    Reweighting task, double width, double tolerance
) except? -1 nogil:
    """Climb to an M-estimate, until a refit adds under `tolerance` of the support; return that."""
    cdef double residuals[PADDED]
    cdef double weights[PADDED]
    cdef double support = 0
    cdef double before
    cdef int _
    for _ in range(4 * <int>REFITS):
        task.residuals(task.model, residuals)
        before, support = support, kernels.scoring.biweights(residuals, task.count, width, weights)
        if support - before < tolerance * support or not task.refit(task.model, weights):
            break
    return support
