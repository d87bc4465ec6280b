"""Conics in closed form: Taubin's, the direct fit and through five points; and their ellipses."""

from libc.float cimport DBL_EPSILON, DBL_MAX
from libc.math cimport fabs, sqrt

from fastfit._core.base.symmetric cimport dot, entry, form
from fastfit._kernels.axes cimport find_axes
from fastfit._kernels.ellipse_table cimport Frame
from fastfit._kernels.point_table cimport Axes

# If the scatter's two least eigenvalues are both under this, a whole pencil of conics fits.
cdef double LEAST_SECOND_EIGENVALUE = 1e-11
# A root is found once a step is under this share of it, or is lost in the scatter's rounding.
cdef double LAST_ROOT_STEP = 1e-13
cdef double ROOT_ROUNDING = 8 * DBL_EPSILON
# A few steps are enough, except at a double root, where each gains only one bit.
cdef enum:
    MOST_ROOT_STEPS = 100
# Semi-axes that differ by under this share are a circle's, which is given an angle of zero.
cdef double ROUND = 64 * DBL_EPSILON


cdef inline void reduce(const Scatter* scatter, double u, double v, double* out) noexcept nogil:
    """Take the linear terms out of the squares' scatter, with these weights."""
    cdef int i, j
    for i in range(3):
        for j in range(i, 3):
            out[entry(3, i, j)] = scatter.squares[entry(3, i, j)] - (
                u * scatter.with_u[i] * scatter.with_u[j]
                + v * scatter.with_v[i] * scatter.with_v[j]
            )


cdef inline void adjugate(const double* m, double* out) noexcept nogil:
    out[0], out[3] = m[3] * m[5] - m[4] * m[4], m[0] * m[5] - m[2] * m[2]
    out[1], out[4] = m[2] * m[4] - m[1] * m[5], m[1] * m[2] - m[0] * m[4]
    out[2], out[5] = m[1] * m[4] - m[2] * m[3], m[0] * m[3] - m[1] * m[1]


cdef bint find_scatter(const ConicMoments* sums, double weight, Scatter* scatter) noexcept nogil:
    """Return false if the points fix no one conic, as four distinct ones do not."""
    cdef double per = 1 / weight
    cdef double rest[6]
    cdef double minors[6]
    cdef double trace
    cdef int i, j
    for i in range(3):
        scatter.with_u[i], scatter.with_v[i] = sums.third[i] * per, sums.third[i + 1] * per
        for j in range(i, 3):  # the means are (1, 0, 1)
            scatter.squares[entry(3, i, j)] = sums.fourth[i + j] * per - (i != 1 and j != 1)
    reduce(scatter, 1, 1, rest)
    adjugate(rest, minors)
    trace = rest[0] + rest[3] + rest[5]
    return trace > LEAST_SECOND_EIGENVALUE and (
        minors[0] + minors[3] + minors[5] > LEAST_SECOND_EIGENVALUE * trace
    )


cdef inline void complete(
    const Scatter* scatter, const double* squares, double u, double v, Conic* conic
) noexcept nogil:
    """Add the linear terms that go with the coefficients of the squares."""
    cdef double per = 2 / (squares[0] + squares[2])
    conic.p = 0.5 * (squares[0] - squares[2]) * per
    conic.r = 0.5 * squares[1] * per
    conic.d = -u * dot(squares, scatter.with_u, 3) * per
    conic.e = -v * dot(squares, scatter.with_v, 3) * per
    conic.f = -2


cdef void direct_conic(const Scatter* scatter, Conic* conic) noexcept nogil:
    """Minimise the conic's mean square over 1 - pp - rr (Fitzgibbon, Pilu and Fisher).

    For a trial value of that ratio, (p, r) solves a 2 x 2 system and gives a lower value. From
    above, every such trial is an ellipse.
    """
    cdef double m[6]
    cdef double squares[3]
    reduce(scatter, 1, 1, m)
    cdef double whole = m[0] + 2 * m[2] + m[5]
    cdef double to_p = m[0] - m[5]
    cdef double to_r = 2 * (m[1] + m[4])
    cdef double pp = m[0] - 2 * m[2] + m[5]
    cdef double pr = 2 * (m[1] - m[4])
    cdef double rr = 4 * m[3]
    cdef double ratio = 0
    cdef double p = 0, r = 0
    cdef double per, roundness, step
    cdef int count
    for count in range(MOST_ROOT_STEPS):
        per = 1 / ((pp + ratio) * (rr + ratio) - pr * pr)
        p = (pr * to_r - (rr + ratio) * to_p) * per
        r = (pr * to_p - (pp + ratio) * to_r) * per
        roundness = 1 - p * p - r * r
        if roundness > 0:
            step = (whole - ratio + p * to_p + r * to_r) / roundness
        elif count == 0:  # start again from above, with the circle's value
            step = whole
        else:
            break
        if fabs(step) <= LAST_ROOT_STEP * ratio + ROOT_ROUNDING:
            break
        ratio += step
    squares[0], squares[1], squares[2] = 1 + p, 2 * r, 1 - p
    complete(scatter, squares, 1, 1, conic)


cdef void taubin_conic(const Scatter* scatter, double stretch, Conic* conic) noexcept nogil:
    """Minimise the conic's mean square over that of its gradient. It may be a hyperbola.

    That ratio is the least root of a determinant whose roots are all real, so Newton's steps climb
    to it from zero.
    """
    cdef double shrink = 1 / (stretch * stretch)
    cdef double gradients[3]
    cdef double m[6]
    cdef double minors[6]
    cdef double squares[3]
    cdef double ratio = 0
    cdef double u = 1, v = 1
    cdef double determinant, slope, step
    cdef int i, column, _
    gradients[0], gradients[1], gradients[2] = 4 * shrink, 1 + shrink, 4
    for _ in range(MOST_ROOT_STEPS):
        reduce(scatter, u, v, m)
        for i in range(3):
            m[entry(3, i, i)] -= ratio * gradients[i]
        adjugate(m, minors)
        determinant = dot(m, minors, 3)
        slope = (
            gradients[0] * minors[0] + gradients[1] * minors[3] + gradients[2] * minors[5]
            + shrink * u * (determinant + u * form(scatter.with_u, minors, scatter.with_u, 3))
            + v * (determinant + v * form(scatter.with_v, minors, scatter.with_v, 3))
        )
        step = determinant / slope
        if not step > LAST_ROOT_STEP * ratio + ROOT_ROUNDING:
            break
        ratio += step
        u, v = 1 / (1 - shrink * ratio), 1 / (1 - ratio)
    column = 0 if minors[0] >= max(minors[3], minors[5]) else 1 if minors[3] >= minors[5] else 2
    for i in range(3):
        squares[i] = minors[entry(3, i, column)]
    complete(scatter, squares, u, v, conic)


cdef bint shape_ellipse(ConicEllipse* ellipse) noexcept nogil:
    """Work out the model from the conic; return false if that is no ellipse."""
    cdef const Conic* conic = &ellipse.conic
    cdef Model* model = &ellipse.model
    cdef double stretch = ellipse.frame.stretch
    cdef double uu = 1 + conic.p
    cdef double vv = 1 - conic.p
    cdef double determinant = uu * vv - conic.r * conic.r
    cdef double per = 1 / determinant
    cdef double u = 0.5 * (conic.r * conic.e - vv * conic.d) * per
    cdef double v = 0.5 * (conic.r * conic.d - uu * conic.e) * per
    cdef double size
    cdef Axes axes
    ellipse.depth = -(conic.f + 0.5 * (conic.d * u + conic.e * v))
    if not (determinant > 0 and ellipse.depth > 0):
        return False
    # The inverse of the conic's matrix is a scatter whose axes are the ellipse's.
    find_axes(vv, -conic.r / (vv * stretch), determinant / (vv * stretch * stretch), &axes)
    size = ellipse.depth * per
    model.x, model.y, model.z = u, v / stretch, 0
    model.normal_x, model.normal_y, model.normal_z = axes.along_x, axes.along_y, 0
    model.level = sqrt(size * axes.major)
    model.minor = min(sqrt(size * axes.minor), model.level)
    return 0 < model.minor and model.level <= DBL_MAX


cdef void place_ellipse(const ConicEllipse* ellipse, Model* model) noexcept nogil:
    """Take the model out of its frame, with its direction at an angle in (-pi/2, pi/2]."""
    cdef const Frame* frame = &ellipse.frame
    cdef const Model* own = &ellipse.model
    cdef double x = own.normal_x * frame.along_x - own.normal_y * frame.along_y
    cdef double y = own.normal_x * frame.along_y + own.normal_y * frame.along_x
    cdef double blur = ROUND * own.level / (own.level - own.minor)  # the angle's rounding
    if blur >= 1:
        x, y = 1, 0
    elif fabs(x) <= min(blur, sqrt(DBL_EPSILON)):  # so that upright is always +pi/2
        x, y = 0, 1
    elif x < 0:
        x, y = -x, -y
    model[0] = Model(frame.origin_x, frame.origin_y, x, y + 0.0, own.level, 0, 0, own.minor)
    model.x += frame.mean_x + frame.unit * (own.x * frame.along_x - own.y * frame.along_y)
    model.y += frame.mean_y + frame.unit * (own.x * frame.along_y + own.y * frame.along_x)
    model.level *= frame.unit
    model.minor *= frame.unit


cdef bint ellipse_through(const double* x, const double* y, Model* model) noexcept nogil:
    """Return false unless the conic through five points is an ellipse.

    Two pairs of lines through the first four points span all their conics, and the fifth picks one.
    """
    cdef double u[4]
    cdef double v[4]
    cdef double a[4]
    cdef double b[4]
    cdef double c[4]
    cdef double unit = 0
    cdef double first, second, uu, vv, per
    cdef ConicEllipse ellipse
    cdef int i, j
    for i in range(4):
        u[i], v[i] = x[i] - x[4], y[i] - y[4]
        unit = max(unit, fabs(u[i]), fabs(v[i]))
    per = 1 / unit
    for i in range(4):
        u[i], v[i] = u[i] * per, v[i] * per
    for i in range(4):  # the line a u + b v + c = 0 through this point and the next
        j = (i + 1) % 4
        a[i], b[i], c[i] = v[i] - v[j], u[j] - u[i], u[i] * v[j] - u[j] * v[i]
    first, second = c[1] * c[3], -c[0] * c[2]
    uu = first * a[0] * a[2] + second * a[1] * a[3]
    vv = first * b[0] * b[2] + second * b[1] * b[3]
    per = 2 / (uu + vv)
    first, second = first * per, second * per
    ellipse.frame = Frame(x[4], y[4], 0, 0, 1, 0, unit, 1)
    ellipse.conic = Conic(
        0.5 * (uu - vv) * per,
        0.5 * (first * (a[0] * b[2] + a[2] * b[0]) + second * (a[1] * b[3] + a[3] * b[1])),
        first * (a[0] * c[2] + a[2] * c[0]) + second * (a[1] * c[3] + a[3] * c[1]),
        first * (b[0] * c[2] + b[2] * c[0]) + second * (b[1] * c[3] + b[3] * c[1]),
        0,
    )
    if not shape_ellipse(&ellipse):
        return False
    place_ellipse(&ellipse, model)
    return True
