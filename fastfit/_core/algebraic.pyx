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

# Newton's method doubles the digits, so a step this small is the last that matters.
cdef double LAST_STEP = 1e-8
# Only at a double root, where it gains a bit a step, does it need more than a few.
cdef int MOST_STEPS = 100
# With e this close to b, T / (b - e) has cancelled, and h(e) = 0 gives it instead.
cdef double NEARLY_STRAIGHT = 0.01


cdef struct Secular:
    double a, b, variance, uu, tt, pratt


cdef inline double least_root(const Secular* h) noexcept nogil:
    """Climb from zero to the least root of h(e) (a - e) (b - e), which is convex up to there."""
    cdef double e = 0
    cdef double head, poles, value, slope, step
    cdef int _
    for _ in range(MOST_STEPS):
        head = h.variance - 4 * e * (1 + h.pratt * e)
        poles = (h.a - e) * (h.b - e)
        value = head * poles - h.uu * (h.b - e) - h.tt * (h.a - e)
        slope = 4 * (1 + 2 * h.pratt * e) * poles + head * (h.a + h.b - 2 * e) - h.uu - h.tt
        if not (value > 0 and slope > 0):
            break
        step = value / slope
        e += step
        if step <= LAST_STEP * (h.b - e):
            break
    return min(e, h.b)


cdef void algebraic_arc(
    const Moments* moments, const Axes* axes, Method method, Arc* arc
) noexcept nogil:
    """Fit an arc, anchored nearest the centroid. Its curvature is zero if a line fits best."""
    cdef double inverse_total = 1 / (axes.major + axes.minor)
    cdef double inverse_z = moments.weight * inverse_total
    cdef double size = sqrt((axes.major + axes.minor) / moments.weight)
    cdef double cubic = inverse_total * inverse_z * size
    cdef double u = (axes.along_x * moments.xz + axes.along_y * moments.yz) * cubic
    cdef double t = (axes.along_x * moments.yz - axes.along_y * moments.xz) * cubic
    cdef Secular h = Secular(
        axes.major * inverse_total,
        axes.minor * inverse_total,
        moments.zz * inverse_total * inverse_z,
        u * u,
        t * t,
        method != Method.TAUBIN,
    )
    cdef double e = 0 if method == Method.KASA else least_root(&h)
    cdef double centre_u = 0.5 * u / (h.a - e) if e < h.a else 0
    cdef double centre_v = 0.5 * t / (h.b - e)
    cdef double power = 1 + 2 * e * ((method == Method.PRATT) - (method == Method.HYPER))
    cdef double toward_u = 0
    cdef double toward_v = 1
    cdef double distance, radius, offset
    if h.b - e <= NEARLY_STRAIGHT * h.b:
        centre_v = 0.5 * (h.variance - 4 * e * (1 + h.pratt * e) - 2 * u * centre_u) / t
    distance = centre_u * centre_u + centre_v * centre_v
    offset = arc.curvature = 0
    if distance <= DBL_MAX:
        radius = sqrt(distance + power)
        distance = sqrt(distance)
        offset = -size * power / (distance + radius)
        arc.curvature = 1 / (size * radius)
        if distance > DBL_EPSILON:
            toward_u = centre_u / distance
            toward_v = centre_v / distance
    arc.origin_x = moments.origin_x
    arc.origin_y = moments.origin_y
    arc.normal_x = toward_u * axes.along_x - toward_v * axes.along_y
    arc.normal_y = toward_u * axes.along_y + toward_v * axes.along_x
    arc.anchor_x = moments.mean_x + offset * arc.normal_x
    arc.anchor_y = moments.mean_y + offset * arc.normal_y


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
