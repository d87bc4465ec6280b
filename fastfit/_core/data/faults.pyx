"""Turn a solver's status into an exception that names the cause."""

from libc.math cimport isfinite
from libc.string cimport memset

from fastfit._core.base.errors import ConvergenceError, DegenerateError

from fastfit._core.base.types cimport CONSTRAINED, Method, Status
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.data.inputs cimport COLUMN_NAMES
from fastfit._core.data.points cimport Buffer, flag_unmasked, read_in_place
from fastfit._core.shapes.line.deming cimport sigmas_are_valid
from fastfit._kernels.point_table cimport (
    BLOCK,
    CORRELATION,
    SIGMA_X,
    SIGMA_Y,
    WEIGHT,
    WEIGHTED,
    WITH_ERRORS,
    Block,
)

cdef dict CAUSES = {
    Status.IDENTICAL: "the points are all identical, so they fix no {shape}",
    Status.ISOTROPIC: "the points are isotropic (equally spread in every direction), "
    "so no line fits better than another",
    Status.CONSTANT_X: "x is constant, so the line is vertical and y has no regression on x; "
    "use method='orthogonal'",
    Status.CONSTANT_Y: "y is constant and has no error, so every slope but zero fits alike; "
    "give sigma_y",
    Status.COLLINEAR: "the points are collinear, so they fix no circle",
    Status.STRAIGHT: "a straight line fits these points better than any circle",
    Status.NO_CONSENSUS: "too few points lie within the threshold of any {shape} to fix it",
    Status.OUT_OF_RANGE: "the {shape} of these points lies outside the range of float64",
}


cdef inline bint is_faulty(const Block* block, int i, bint omit) noexcept nogil:
    cdef int column
    if block.columns == WEIGHTED and block.values[WEIGHT][i] == 0:
        return False
    for column in range(block.columns):
        if not isfinite(block.values[column][i]):
            return not omit
    if block.columns == WITH_ERRORS:
        return not sigmas_are_valid(
            block.values[SIGMA_X][i], block.values[SIGMA_Y][i], block.values[CORRELATION][i]
        )
    return block.columns == WEIGHTED and block.values[WEIGHT][i] < 0


cdef str explain(const Block* block, int i, str where):
    names = ("x", "y") + (("weights",) if block.columns == WEIGHTED else COLUMN_NAMES)
    values = {names[column]: block.values[column][i] for column in range(block.columns)}
    for name, value in values.items():
        if not isfinite(value):
            return (
                f"{name} holds {'NaN' if value != value else value} {where}; "
                "pass nan_policy='omit' to leave out points that are not finite"
            )
    for name in names[2:4]:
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
        memset(buffer.keep, 1, block.count)
        flag_unmasked(points, &block, buffer.keep)
        for i in range(block.count):
            if buffer.keep[i] and is_faulty(&block, i, points.omit):
                raise ValueError(explain(&block, i, f"at index {start + i}{place}"))
        start += BLOCK
        check_interrupt()
    raise ValueError("the points changed while they were being fitted")


cdef int raise_status(int status, const Points* points, const Fit* fit) except -1:
    cdef bint is_circle = fit.method >= Method.GEOMETRIC
    shape = "circle" if is_circle else "line"
    if status == Status.BAD_VALUE:
        raise_fault(points, "")
    if status == Status.NOT_CONVERGED:
        raise ConvergenceError(f"the {shape} fit did not converge")
    if status in (Status.NO_POINTS, Status.TOO_FEW):
        needed = 3 if is_circle else 1 if fit.flags & CONSTRAINED else 2
        found = f"only {fit.n}" if fit.n else "none"
        if points != NULL and points.count > fit.n:
            found = f"{found} of the {points.count} can be used; the others are left out"
        else:
            found = f"got {found}" if fit.n else "the input is empty"
        raise DegenerateError(f"too few points: a {shape} needs at least {needed}, but {found}")
    if status == Status.IDENTICAL and not is_circle and fit.flags & CONSTRAINED:
        raise DegenerateError("the points are all identical to `through`, so they fix no line")
    raise DegenerateError(CAUSES[status].format(shape=shape))
