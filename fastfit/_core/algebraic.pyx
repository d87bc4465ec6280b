"""Circles in closed form: through three points, and the four algebraic fits from moments.

On the principal axes (u, v), with variances a >= b, mean z = a + b = 1, Var z = V, Cov(u, z) = U
and Cov(v, z) = T, every algebraic fit has the centre (U / (a - e), T / (b - e)) / 2. Kasa's has
e = 0. For the others e is the least root of

    h(e) = V - 4 e - 4 p e^2 - U^2 / (a - e) - T^2 / (b - e)

with p = 0 for Taubin and 1 for Pratt and Hyper. The squared radius is |centre|^2 + 1, plus 2 e
for Pratt and minus 2 e for Hyper.
"""

from libc.float cimport DBL_EPSILON, DBL_MAX
from libc.math cimport fabs, sqrt

from fastfit._core.moments cimport principal_axes
from fastfit._core.types cimport RUN

# Newton's method doubles the digits, so a step this small is the last that matters.
cdef double LAST_STEP = 1e-8
# Only at a double root, where it gains a bit a step, does it need more than a few.
cdef int MOST_STEPS = 100
# With e this close to b, T / (b - e) has cancelled, and h(e) = 0 gives it instead.
cdef double NEARLY_STRAIGHT = 0.01


cdef struct Secular:  # h, and the state of its solution
    double a, b, variance, u, t, pratt
    double size  # the unit of length
    double e
    bint is_solved
    double centre_u, centre_v, power


cdef inline void pose(
    const Moments* moments, const Axes* axes, Method method, Secular* h
) noexcept nogil:
    cdef double inverse_total = 1 / (axes.major + axes.minor)
    cdef double inverse_z = moments.weight * inverse_total
    cdef double inverse_size = sqrt(inverse_z)
    h.size = 1 / inverse_size
    h.a = axes.major * inverse_total
    h.b = axes.minor * inverse_total
    h.variance = moments.zz * inverse_total * inverse_z
    h.u = (axes.along_x * moments.xz + axes.along_y * moments.yz) * inverse_total * inverse_size
    h.t = (axes.along_x * moments.yz - axes.along_y * moments.xz) * inverse_total * inverse_size
    h.pratt = method != Method.TAUBIN
    h.e = 0
    h.is_solved = False


cdef inline void climb(Secular* h) noexcept nogil:
    """Take a step to the least root of h(e) (a - e) (b - e), which is convex up to there.

    It has no branch, for no CPU could foresee which step is a fit's last.
    """
    cdef double e = h.e
    cdef double uu = h.u * h.u
    cdef double tt = h.t * h.t
    cdef double head = h.variance - 4 * e * (1 + h.pratt * e)
    cdef double poles = (h.a - e) * (h.b - e)
    cdef double value = head * poles - uu * (h.b - e) - tt * (h.a - e)
    cdef double slope = 4 * (1 + 2 * h.pratt * e) * poles + head * (h.a + h.b - 2 * e) - uu - tt
    cdef double steps[2]
    steps[:] = [0, value / slope]
    cdef double step = steps[(value > 0) & (slope > 0) & (not h.is_solved)]
    h.e = e + step
    h.is_solved |= not step > LAST_STEP * (h.b - h.e)


cdef inline void find_centre(Secular* h, Method method) noexcept nogil:
    cdef double e = min(h.e, h.b)
    h.centre_u = 0.5 * h.u / (h.a - e) if e < h.a else 0
    h.centre_v = 0.5 * h.t / (h.b - e)
    h.power = 1 + 2 * e * ((method == Method.PRATT) - (method == Method.HYPER))
    if h.b - e <= NEARLY_STRAIGHT * h.b:
        h.centre_v = 0.5 * (h.variance - 4 * e * (1 + h.pratt * e) - 2 * h.u * h.centre_u) / h.t


cdef inline void anchor(
    const Moments* moments, const Axes* axes, const Secular* h, Arc* arc
) noexcept nogil:
    cdef double distance = h.centre_u * h.centre_u + h.centre_v * h.centre_v
    cdef double toward_u = 0
    cdef double toward_v = 1
    cdef double offset = 0
    cdef double radius
    arc.curvature = 0
    if distance <= DBL_MAX:
        radius = sqrt(distance + h.power)
        distance = sqrt(distance)
        offset = -h.size * h.power / (distance + radius)
        arc.curvature = 1 / (h.size * radius)
        if distance > DBL_EPSILON:
            toward_u = h.centre_u / distance
            toward_v = h.centre_v / distance
    arc.origin_x = moments.origin_x
    arc.origin_y = moments.origin_y
    arc.normal_x = toward_u * axes.along_x - toward_v * axes.along_y
    arc.normal_y = toward_u * axes.along_y + toward_v * axes.along_x
    arc.anchor_x = moments.mean_x + offset * arc.normal_x
    arc.anchor_y = moments.mean_y + offset * arc.normal_y


cdef void algebraic_arcs(
    const Moments* moments, int count, Method method, Axes* axes, Arc* arcs
) noexcept nogil:
    """Find the axes and fit the arcs of up to RUN sets of moments, a stage at a time.

    An arc is anchored nearest the centroid, and its curvature is zero if a line fits best.
    Points that fix no circle give an arc that means nothing.
    """
    cdef Secular equations[RUN]
    cdef bint all_solved = method == Method.KASA
    cdef int steps = 0
    cdef int i
    for i in range(count):
        principal_axes(&moments[i], &axes[i])
    for i in range(count):
        pose(&moments[i], &axes[i], method, &equations[i])
    while not all_solved and steps < MOST_STEPS:
        all_solved = True
        for i in range(count):
            climb(&equations[i])
            all_solved &= equations[i].is_solved
        steps += 1
    for i in range(count):
        find_centre(&equations[i], method)
    for i in range(count):
        anchor(&moments[i], &axes[i], &equations[i], &arcs[i])


cdef bint circle_through(const double* x, const double* y, Model* circle) noexcept nogil:
    """Solve by Cramer's rule; return false if the points are collinear to within rounding."""
    cdef double ax = x[1] - x[0]
    cdef double ay = y[1] - y[0]
    cdef double bx = x[2] - x[0]
    cdef double by = y[2] - y[0]
    cdef double size = max(fabs(ax), fabs(ay), fabs(bx), fabs(by))
    cdef double reach_x = max(fabs(x[0]), fabs(x[1]), fabs(x[2]))
    cdef double reach_y = max(fabs(y[0]), fabs(y[1]), fabs(y[2]))
    cdef double cross, rounding, aa, bb, u, v
    cdef double unit = 1
    if not 1e-50 < size < 1e50:  # cubes would leave the range of a double
        unit = size
        ax, ay, bx, by = ax / unit, ay / unit, bx / unit, by / unit
        reach_x, reach_y = reach_x / unit, reach_y / unit
    cross = ax * by - ay * bx
    rounding = reach_x * (fabs(ay) + fabs(by)) + reach_y * (fabs(ax) + fabs(bx))
    if not fabs(cross) > 2 * DBL_EPSILON * rounding:
        return False
    aa = ax * ax + ay * ay
    bb = bx * bx + by * by
    u = (aa * by - bb * ay) / (2 * cross)
    v = (bb * ax - aa * bx) / (2 * cross)
    circle[0] = Model(x[0] + u * unit, y[0] + v * unit, 0, 0, sqrt(u * u + v * v) * unit)
    return circle.level <= DBL_MAX
