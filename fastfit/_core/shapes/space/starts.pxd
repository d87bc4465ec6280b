from fastfit._core.base.types cimport Points
from fastfit._core.solve.scatter cimport Scatter

cdef enum:
    DIRECTIONS = 83  # that are tried for a cylinder's axis


cdef struct Patch:  # a sphere or a cylinder, by a point on it; see _kernels/points/surfaces.pyx
    double anchor[3]  # from the scatter's origin
    double axes[3][3]  # u, v and h
    double curvature


cdef struct Survey:  # moments on the principal axes, in units of the points' size
    const Scatter* scatter
    double unit
    double variances[3]
    double with_coordinates[3][6]  # covariances of the six products of two coordinates
    double with_products[21]


cdef int survey_points(const Points* points, const Scatter* scatter, Survey* survey) except -1 nogil
cdef void algebraic_sphere(const Survey* survey, Patch* patch) noexcept nogil
cdef void algebraic_cylinder(const Survey* survey, const double* axis, Patch* patch) noexcept nogil
cdef void rate_directions(const Survey* survey, double (*axes)[3], double* losses) noexcept nogil
