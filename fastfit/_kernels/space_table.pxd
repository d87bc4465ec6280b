# What the kernels for points in space take and give.
#
# A Model's anchor is a point of a plane or an axis, or a centre. Its normal is a plane's or a
# circle's, or the direction of an axis; a sphere's is (0, 0, 1). Its level is a radius, or how far
# a plane lies beyond the anchor.
from libc.math cimport copysign

from fastfit._kernels.point_table cimport RUN, Block, Model, PlaceKernel, ResidualKernel

cdef enum:  # the unknowns of a curved surface; see surfaces.pyx
    SHIFT
    TURN
    TILT
    SPIN
    CURVATURE
    SURFACE_UNKNOWNS
    SURFACE_PRODUCTS = 15


cdef struct Frame:  # in which a point is axes . ((p - origin) - offset)
    double origin[3]
    double offset[3]
    double axes[3][3]


cdef struct ScatterSums:
    double count, weight
    double first[3]
    double second[6]


cdef struct Powers:  # weighted sums of uuu, uuv, uuh, uvv ... hhh, and of uuuu ... hhhh
    double third[10]
    double fourth[15]


cdef struct SurfaceSums:
    double squares
    double information[SURFACE_PRODUCTS]
    double gradient[SURFACE_UNKNOWNS]
    double products[SURFACE_PRODUCTS]  # of w J J' / S
    double bends[SURFACE_UNKNOWNS]  # of w dd J / S
    double pull, pull_u, pull_v, pull_h  # of w d / S, times these powers of the coordinates
    double pull_uu, pull_uv, pull_uh, pull_vv, pull_vh, pull_hh


cdef struct JacobiRun:  # a matrix in each lane; see jacobi.pxd
    double values[3][RUN]
    double off[3][RUN]
    double axes[3][3][RUN]


cdef struct SpaceKernels:
    void (*diagonalise)(JacobiRun*) noexcept nogil
    void (*scatter)(const Block*, const Frame*, ScatterSums*) noexcept nogil
    void (*powers)(const Block*, const Frame*, Powers*) noexcept nogil
    void (*surface)(const Block*, const Frame*, double, bint is_sphere, SurfaceSums*) noexcept nogil
    ResidualKernel plane_residuals
    ResidualKernel line_residuals
    ResidualKernel sphere_residuals
    ResidualKernel cylinder_residuals
    ResidualKernel circle_residuals
    PlaceKernel places_across
    PlaceKernel places_along
    PlaceKernel places_around
    PlaceKernel places_on_sphere


cdef inline void axes_about(const Model* model, double (*axes)[3]) noexcept nogil:
    """Give two unit vectors across the model's normal, and then the normal (Duff et al. 2017)."""
    cdef double x = model.normal_x, y = model.normal_y, z = model.normal_z
    cdef double side = copysign(1, z)
    cdef double per = -1 / (side + z)
    axes[0][0], axes[0][1], axes[0][2] = 1 + side * x * x * per, side * x * y * per, -side * x
    axes[1][0], axes[1][1], axes[1][2] = x * y * per, side + y * y * per, -y
    axes[2][0], axes[2][1], axes[2][2] = x, y, z
