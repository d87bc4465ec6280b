# A shape in space keeps in its Fit.details the covariance, over the variance, of how it could be
# moved: shifts and tilts along the `axes_about` its normal, and a change of radius.
from libc.float cimport DBL_MAX
from libc.math cimport NAN, fabs, ldexp
from libc.string cimport memset

from fastfit._core.base.symmetric cimport entry
from fastfit._core.base.types cimport Fit, Status
from fastfit._core.solve.scatter cimport Scatter
from fastfit._kernels.point_table cimport Model

cdef enum:
    SHIFT_A
    SHIFT_B
    SHIFT_NORMAL
    TILT_A
    TILT_B
    RADIUS
    POSE


cdef inline double* pose_entry(Fit* fit, int row, int column) noexcept nogil:
    return &fit.details[entry(POSE, row, column)]


cdef inline void set_normal(Model* model, const double* v) noexcept nogil:
    """Take the sign that makes its largest component positive."""
    cdef double lead = v[0] if fabs(v[0]) >= fabs(v[1]) else v[1]
    cdef double side = -1 if (lead if fabs(lead) >= fabs(v[2]) else v[2]) < 0 else 1
    model.normal_x, model.normal_y = side * v[0] + 0.0, side * v[1] + 0.0
    model.normal_z, model.minor = side * v[2] + 0.0, 0


cdef inline int start_pose(const Scatter* scatter, int needed, Fit* fit) noexcept nogil:
    fit.n, fit.weight, fit.scale = scatter.count, scatter.weight, scatter.scale
    memset(fit.details, 0, sizeof(fit.details))
    if scatter.count < needed:
        return Status.TOO_FEW if scatter.count else Status.NO_POINTS
    return Status.OK if scatter.spread[0] > 0 else Status.IDENTICAL


cdef inline int finish_pose(double squares, Py_ssize_t freedom, Fit* fit) noexcept nogil:
    """Set the residuals' sums, and bring the model to the user's units."""
    cdef Model* model = &fit.model
    fit.squares = squares
    fit.variance = squares / freedom if freedom > 0 else NAN
    if fit.scale.x:
        model.x, model.y = ldexp(model.x, fit.scale.x), ldexp(model.y, fit.scale.x)
        model.z, model.level = ldexp(model.z, fit.scale.x), ldexp(model.level, fit.scale.x)
    if max(fabs(model.x), fabs(model.y), fabs(model.z), model.level) <= DBL_MAX:
        return Status.OK
    return Status.OUT_OF_RANGE
