from fastfit._kernels.ellipse_table cimport Conic, ConicEllipse, ConicMoments
from fastfit._kernels.point_table cimport Model


cdef struct Scatter:  # covariances in the points' frame, of the squares (uu, uv, vv)
    double squares[6]
    double with_u[3]
    double with_v[3]


cdef bint find_scatter(const ConicMoments* sums, double weight, Scatter* scatter) noexcept nogil
cdef void direct_conic(const Scatter* scatter, Conic* conic) noexcept nogil
cdef void taubin_conic(const Scatter* scatter, double stretch, Conic* conic) noexcept nogil
cdef bint shape_ellipse(ConicEllipse* ellipse) noexcept nogil
cdef void place_ellipse(const ConicEllipse* ellipse, Model* model) noexcept nogil
cdef bint ellipse_through(const double* x, const double* y, Model* model) noexcept nogil
