"""Find the value that a solver could not use, and raise an exception that names it."""

import numpy as np

from libc.float cimport DBL_EPSILON
from libc.math cimport isfinite

from fastfit._core.base.types cimport Status
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.data.inputs cimport ERROR_NAMES
from fastfit._core.data.layout cimport Layout, lay_out, view_group
from fastfit._core.data.points cimport (
    Buffer,
    Pass,
    Reading,
    find_extent,
    kernels,
    read_in_place,
    sweep,
)
from fastfit._kernels.point_table cimport (
    BLOCK,
    CORRELATION,
    SIGMA_X,
    SIGMA_Y,
    WEIGHTED,
    WITH_ERRORS,
    Block,
    columns_of,
    weights_of,
)


cdef void count_bad_sigmas(const Block* block, const void* _settings, void* faults) noexcept nogil:
    cdef const double* x = block.values[SIGMA_X]
    cdef const double* y = block.values[SIGMA_Y]
    cdef const double* correlation = block.values[CORRELATION]
    cdef double below_one = 1 - DBL_EPSILON / 2
    cdef int i
    if kernels.all_within(correlation, block.count, -below_one, below_one) and (
        kernels.all_within(x, block.count, 0, 1e300)
        and kernels.all_within(y, block.count, 1e-300, 1e300)
    ):
        return
    for i in range(block.count):
        (<double*>faults)[0] += not sigmas_are_valid(x[i], y[i], correlation[i])


cdef Pass CHECK_PASS = Pass(count_bad_sigmas, NULL, sizeof(double), 0.5, Reading.SELECTED)


cdef int check_sigmas(const Points* points, Extent* extent) except -1 nogil:
    """Check the error columns, if there are any; also find the extent, unless it is NULL."""
    cdef double faults = 0
    if points.extras == WITH_ERRORS:
        sweep(points, NULL, &CHECK_PASS, NULL, &faults)
    return Status.BAD_VALUE if faults or extent != NULL and find_extent(points, extent) else 0


cdef inline bint is_faulty(const Block* block, int i, bint omit) noexcept nogil:
    cdef int column
    if block.extras == WEIGHTED and weights_of(block)[i] == 0:
        return False
    for column in range(columns_of(block)):
        if not isfinite(block.values[column][i]):
            return not omit
    if block.extras == WITH_ERRORS:
        return not sigmas_are_valid(
            block.values[SIGMA_X][i], block.values[SIGMA_Y][i], block.values[CORRELATION][i]
        )
    return block.extras == WEIGHTED and weights_of(block)[i] < 0


cdef str explain(const Block* block, int i, str where):
    extras = ("weights",) if block.extras == WEIGHTED else ERROR_NAMES
    names = ("x", "y", "z")[:block.dimension] + extras
    values = {names[column]: block.values[column][i] for column in range(columns_of(block))}
    for name, value in values.items():
        if not isfinite(value):
            return (
                f"{name} holds {'NaN' if value != value else value} {where}; "
                "pass nan_policy='omit' to leave out points that are not finite"
            )
    for name in extras[:2]:
        if values[name] < 0:
            return f"{name} must not be negative, but holds {values[name]} {where}"
    if not -1 < values["correlation"] < 1:
        return f"correlation must lie between -1 and 1, but holds {values['correlation']} {where}"
    return f"sigma_x and sigma_y are both zero {where}; every point needs an error"


cdef int raise_fault(const Points* points, str place) except -1:
    """Raise for the first bad value. The solvers only notice that there is one."""
    cdef Py_ssize_t start = 0
    cdef Buffer buffer
    cdef Block block
    cdef int i
    while start < points.count:
        read_in_place(points, start, &buffer, &block)
        for i in range(block.count):
            if (not points.mask_count or buffer.keep[i]) and is_faulty(&block, i, points.omit):
                raise ValueError(explain(&block, i, f"at index {start + i}{place}"))
        start += BLOCK
        check_interrupt()
    raise ValueError("the points changed while they were being fitted")


cdef int raise_group_fault(groups, Py_ssize_t group, int dimension, bint omit) except -1:
    """Do as `raise_fault` does for one group of a `grouping.Groups`."""
    cdef Layout layout
    cdef Points points
    if groups.source is not None:  # name the index that the caller knows
        lay_out(&layout, dimension, groups.source.columns, groups.source.masks, None, omit)
        return raise_fault(&layout.first, "")
    lay_out(&layout, dimension, groups.columns, groups.masks, groups.offsets, omit)
    points = layout.first
    view_group(&layout, group, &points)
    place = ", ".join(map(str, np.unravel_index(group, groups.shape)))
    return raise_fault(&points, f" of group {place}" if place else "")
