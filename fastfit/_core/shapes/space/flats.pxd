from fastfit._core.base.types cimport Fit
from fastfit._core.shapes.descriptor cimport BandLimits, Resolution
from fastfit._core.solve.scatter cimport Scatter
from fastfit._kernels.point_table cimport Model


cdef int solve_plane(const Scatter* scatter, Fit* fit) noexcept nogil
cdef int solve_line(const Scatter* scatter, Fit* fit) noexcept nogil
cdef void add_plane_tilts(const Scatter* scatter, double factor, Fit* fit) noexcept nogil
cdef int check_plane(const Scatter* scatter) noexcept nogil
cdef BandLimits flat_limits(const Model* model, const Resolution* grid, double reach) noexcept nogil
