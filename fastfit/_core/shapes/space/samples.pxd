# What the minimal solvers of shapes in space share.
from libc.math cimport fabs

from fastfit._core.base.types cimport Options
from fastfit._core.base.vectors cimport inner
from fastfit._core.data.points cimport pair_block
from fastfit._core.shapes.circle.descriptor cimport circle_through_sample
from fastfit._kernels.point_table cimport Block, Model
from fastfit._kernels.space_table cimport axes_about


cdef inline double take_sample(
    const Block* block, const int* chosen, int count, double (*others)[3], Model* model
) noexcept nogil:
    """Anchor the model at the first point, and give the others from it, in the unit returned."""
    cdef double unit = 0
    cdef int i, k
    model.x, model.y = block.values[0][chosen[0]], block.values[1][chosen[0]]
    model.z, model.level = block.values[2][chosen[0]], 0
    for i in range(count - 1):
        for k in range(3):
            others[i][k] = block.values[k][chosen[i + 1]] - block.values[k][chosen[0]]
            unit = max(unit, fabs(others[i][k]))
    for i in range(count - 1):
        for k in range(3):
            others[i][k] *= 1 / unit
    return unit


cdef inline void move_by(Model* model, double factor, const double* v) noexcept nogil:
    model.x += factor * v[0]
    model.y += factor * v[1]
    model.z += factor * v[2]


cdef inline bint circle_across(
    const double (*others)[3], double unit, const Options* options, Model* model
) noexcept nogil:
    """Centre the model on the circle through its anchor and two others, seen along its normal."""
    cdef int[3] chosen = [0, 1, 2]
    cdef double axes[3][3]
    cdef double seen[2][3]
    cdef Model circle
    cdef int i
    axes_about(model, axes)
    for i in range(2):
        seen[i][0] = 0
        seen[i][1], seen[i][2] = unit * inner(axes[i], others[0]), unit * inner(axes[i], others[1])
    cdef Block block = pair_block(seen[0], seen[1], 3)
    if not circle_through_sample(&block, chosen, options, &circle):
        return False
    move_by(model, circle.x, axes[0])
    move_by(model, circle.y, axes[1])
    model.level = circle.level
    return True
