from fastfit._core.base.types cimport Fit, Points
from fastfit._core.shapes.descriptor cimport BandLimits, Resolution
from fastfit._core.solve.scatter cimport Scatter
from fastfit._kernels.point_table cimport Block, Model

ctypedef int (*Solver)(const Scatter*, Fit*) noexcept nogil


cdef int solve_plane(const Scatter* scatter, Fit* fit) noexcept nogil
cdef int solve_line(const Scatter* scatter, Fit* fit) noexcept nogil
cdef int solve_run(
    Solver solve, const Points* source, const Block* blocks, int count, Fit* fits
) except -1 nogil
cdef void add_plane_tilts(const Scatter* scatter, double factor, Fit* fit) noexcept nogil
cdef int check_plane(const Scatter* scatter) noexcept nogil
cdef BandLimits flat_limits(const Model* model, const Resolution* grid, double reach) noexcept nogil
