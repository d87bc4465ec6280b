# The nearest point of an ellipse, which is called a point's foot.
#
# On the ellipse's axes, with semi-axes 1 and b and g = 1 - bb, the foot of (x, y) is (p, b q) with
#     p = x / (s + g)        q = b y / s        pp + qq = 1
# 1 / hypot(p, q) is concave and rises with s, so Newton's steps climb to the root from below. The
# distance is then (s - bb) hypot(p, q / b).

# Newton's method doubles the digits, so a step under this share of s is the last that matters.
cdef double LAST_FOOT_STEP = 1e-7
# Points on the long axis are moved off it by this, since near the centre their feet lie off it too.
cdef double OFF_AXIS = 1e-100
# Near the centre the first step cancels, and rounding must not leave it above the root.
cdef double BELOW_ROUNDING = 1 - 1e-14

cdef enum:
    MOST_FOOT_STEPS = 64  # only near the tips' centres of curvature are more than ten needed
    FEET = 16  # vectors that go through each step together, so that their divisions overlap


cdef struct WideEllipse:
    vec x, y, along_x, along_y, shrink, b, inverse_b, b_squared, gap


cdef struct Foot:
    vec x, y, w  # of the point
    vec s, p, q
    vmask moving


cdef inline WideEllipse widened_ellipse(const Model* ellipse) noexcept nogil:
    cdef double b = ellipse.minor / ellipse.level
    return WideEllipse(
        splat(ellipse.x), splat(ellipse.y), splat(ellipse.normal_x), splat(ellipse.normal_y),
        splat(1 / ellipse.level), splat(b), splat(ellipse.level / ellipse.minor), splat(b * b),
        splat((1 - b) * (1 + b)),
    )


cdef inline void onto_axes(const WideEllipse* ellipse, vec x, vec y, Foot* foot) noexcept nogil:
    cdef vec dx = (x - ellipse.x) * ellipse.shrink
    cdef vec dy = (y - ellipse.y) * ellipse.shrink
    foot.x = fmadd(dx, ellipse.along_x, dy * ellipse.along_y)
    foot.y = dy * ellipse.along_x - dx * ellipse.along_y


cdef inline vec foot_step(vec p, vec q, vec per_p, vec per_q, double order) noexcept nogil:
    """`per_p` and `per_q` are one over their denominators.

    With e = pp + qq - 1, k e / (2 k + e) stands in for sqrt(1 + e) - 1. An order k of 1 is too low
    for any e, and the closer order of 2 for any positive e, so neither steps past the root.
    """
    cdef vec squares = fmadd(p, p, q * q)
    cdef vec excess = squares - splat(1)
    cdef vec slope = fmadd(p * p, per_p, q * q * per_q)
    return squares * (splat(order) * excess) / (slope * (splat(2 * order) + excess))


cdef inline void start_foot(const WideEllipse* ellipse, Foot* foot) noexcept nogil:
    """Take the first step from s = bb, which is the root for a point on the ellipse."""
    cdef vec off_axis = splat(OFF_AXIS)
    cdef vec per_q = ellipse.inverse_b * ellipse.inverse_b
    foot.y = either(at_most(vabs(foot.y), off_axis), off_axis, foot.y)
    cdef vec step = foot_step(foot.x, foot.y * ellipse.inverse_b, splat(1), per_q, 1)
    foot.s = vmax(
        fmadd(ellipse.b_squared, splat(BELOW_ROUNDING), step),
        vmax(vabs(foot.x) - ellipse.gap, ellipse.b * vabs(foot.y)),
    )


cdef inline void improve_foot(const WideEllipse* ellipse, bint is_first, Foot* foot) noexcept nogil:
    """A lane that has arrived stays, so that a point's foot does not depend on its neighbours."""
    cdef vec shared = splat(1) / (foot.s * (foot.s + ellipse.gap))
    cdef vec per_p = shared * foot.s
    cdef vec per_q = shared * (foot.s + ellipse.gap)
    cdef vec p = foot.x * per_p
    cdef vec q = ellipse.b * foot.y * per_q
    cdef vec step = foot_step(p, q, per_p, per_q, 2)
    cdef vmask moving = above(step, splat(LAST_FOOT_STEP) * foot.s)
    p = p - p * (step * per_p)
    q = q - q * (step * per_q)
    if is_first:
        foot.p, foot.q, foot.s, foot.moving = p, q, foot.s + step, moving
    else:
        foot.p = either(foot.moving, p, foot.p)
        foot.q = either(foot.moving, q, foot.q)
        foot.s = foot.s + where(foot.moving, step)
        foot.moving = both(foot.moving, moving)


cdef inline void find_feet(const WideEllipse* ellipse, Foot* feet, int count) noexcept nogil:
    cdef int moving, i, _
    for i in range(count):
        start_foot(ellipse, &feet[i])
    for i in range(count):
        improve_foot(ellipse, True, &feet[i])
    for _ in range(MOST_FOOT_STEPS):
        moving = 0
        for i in range(count):
            if mask_bits(feet[i].moving):
                improve_foot(ellipse, False, &feet[i])
                moving = 1
        if not moving:
            return


cdef inline vec normal_length(const WideEllipse* ellipse, const Foot* foot) noexcept nogil:
    cdef vec across = foot.q * ellipse.inverse_b
    return vsqrt(fmadd(foot.p, foot.p, across * across))
