# Damped Newton steps to the least sum of squared distances, for any number of unknowns.
#
# A solution is an array of doubles: the shape's own state, and then the sums that it gave. Those
# are the squares, the information J' W J, and the gradient and Hessian of half the squares.
from libc.float cimport DBL_EPSILON
from libc.math cimport sqrt
from libc.string cimport memcpy

from fastfit._core.base.symmetric cimport (
    MOST_ENTRIES,
    MOST_UNKNOWNS,
    dot,
    entries,
    form,
    invert,
    multiply,
)
from fastfit._core.base.types cimport Status
from fastfit._core.base.workers cimport check_interrupt

cdef extern from *:
    # Lengths of a step, as shares of the points' size. A step leaves an error of about its own
    # square, so the first gives full precision, and the second is enough for a draft.
    const double LAST_STEP "8e-8"
    const double DRAFT_STEP "3e-3"
    # Symmetric points can hold the iteration on a saddle. A step of this length frees it.
    const double PUSH "0.03"

cdef enum:
    LONGEST_STATE = 16  # doubles in a shape's own state
    LONGEST_SOLUTION = LONGEST_STATE + 1 + MOST_UNKNOWNS + 2 * MOST_ENTRIES
    MOST_STEPS = 300
    DAMPING_FACTOR = 4
    LEAST_DAMPING_DIVISOR = 50  # damping starts at the information matrix over this


cdef struct Descent:
    int state_length
    int unknowns
    int free  # the unknowns after these are held still
    double spread  # the points' sum of squares about their centroid
    double last_step  # LAST_STEP or DRAFT_STEP: a shorter step ends the descent
    # Fill in the solution's sums.
    int (*differentiate)(const void* cloud, double* solution) except -1 nogil
    # Take a step; a nonzero Status gives up. `steps` is how many came before, or 0 for the last.
    int (*move)(const void* cloud, double* solution, const double* step, int steps) noexcept nogil
    # Give a step off a saddle, of about PUSH.
    void (*push)(const void* cloud, int steps, double* step) noexcept nogil


cdef inline bint newton_step(
    const double* sums, int size, int free, double damping, double* step
) noexcept nogil:
    """Return false if the damped Hessian is not positive definite."""
    cdef const double* gradient = sums + 1 + entries(size)
    cdef double matrix[MOST_ENTRIES]
    cdef double inverse[MOST_ENTRIES]
    cdef int i
    for i in range(entries(size)):
        matrix[i] = gradient[size + i] + damping * sums[1 + i]
    if not (
        invert(matrix, size, size, inverse) if free == size else invert(matrix, size, free, inverse)
    ):
        return False
    multiply(inverse, gradient, size, step)
    for i in range(size):
        step[i] = -step[i]
    return True


cdef inline int descend(Descent task, const void* cloud, double* current) except -1 nogil:
    """Go down to the nearest minimum."""
    cdef int size = task.unknowns
    cdef int length = task.state_length + 1 + size + 2 * entries(size)
    cdef double* sums = current + task.state_length
    cdef double negligible = task.last_step * task.last_step * task.spread
    cdef double least_damping = 1.0 / <int>LEAST_DAMPING_DIVISOR
    cdef double damping = 0
    cdef double step[MOST_UNKNOWNS]
    cdef double trial[LONGEST_SOLUTION]
    cdef double gain, movement, rounding
    cdef bint convex, stuck
    cdef int count, status
    task.differentiate(cloud, current)
    for count in range(MOST_STEPS):
        convex = newton_step(sums, size, task.free, 0, step)
        if convex:
            movement = form(step, sums + 1, step, size)
            gain = -dot(step, sums + 1 + entries(size), size)
            # If the step takes away most of the sum, subtracting it would cancel: go round again.
            if movement <= negligible and (
                2 * gain <= sums[0] or movement <= negligible * task.last_step * task.last_step
            ):
                sums[0] = max(sums[0] - gain, 0.0)
                return task.move(cloud, current, step, 0)
        if (damping > 0 or not convex) and not newton_step(sums, size, task.free, damping, step):
            damping = max(damping * <int>DAMPING_FACTOR, least_damping)
            continue
        stuck = not convex and form(step, sums + 1, step, size) <= negligible
        if stuck:
            task.push(cloud, count, step)
            damping = 0
        memcpy(trial, current, task.state_length * sizeof(double))
        status = task.move(cloud, trial, step, count)
        if count > 0:
            check_interrupt()
        task.differentiate(cloud, trial)
        rounding = 16 * DBL_EPSILON * sqrt(sums[0] * task.spread)
        if stuck or trial[task.state_length] <= sums[0] + rounding:
            memcpy(current, trial, length * sizeof(double))
            if status:
                return status
            damping = damping / <int>DAMPING_FACTOR if damping > least_damping else 0
        else:
            damping = max(damping * <int>DAMPING_FACTOR, least_damping)
    return Status.NOT_CONVERGED
