from fastfit._core.base.types cimport Options, Points
from fastfit._core.find.old.judge cimport Problem
from fastfit._core.find.old.pool cimport Pool
from fastfit._core.shapes.descriptor cimport Shape
from fastfit._kernels.point_table cimport Block


cdef void pose(
    const Shape* shape, const Points* points, const Block* pool, const Options* options,
    Problem* problem,
) noexcept nogil
cdef void pose_single(
    const Shape* shape, const Points* given, Pool* pool, const Options* options, Problem* problem
) noexcept nogil
