from libc.stdint cimport uint8_t, uint64_t

from fastfit._core.base.types cimport Points
from fastfit._core.data.points cimport Buffer
from fastfit._core.shapes.descriptor cimport Metric, Resolution
from fastfit._kernels.point_table cimport Block


cdef struct Pool:
    # Up to a block of the points that take part, without their weights. Any first part of a
    # large pool is a fair sample of it.
    Block block
    Buffer storage


cdef struct Scene:
    # What the points as a whole look like, in the units of a residual.
    double reach  # chance spreads residuals evenly over +- reach
    double per_x, per_y  # residual units in one unit of each coordinate
    Resolution resolution


cdef enum:
    SCORED = 256  # a model is first scored on at most this many points of the pool


cdef int fill_pool(const Points* points, uint64_t* random, Pool* pool) except -1 nogil
cdef void select_pool(const Block* source, const uint8_t* keep, Pool* target) noexcept nogil
cdef double reach_of(const Block* block) noexcept nogil
cdef void survey(
    const Block* block, Metric metric, double precision_x, double precision_y, Scene* scene
) noexcept nogil
cdef double quantile(double* values, int count, double share) noexcept nogil
