# The four algebraic circle fits from moments, with a fit in each lane.
#
# On the principal axes (u, v), with variances a >= b, mean z = a + b = 1, Var z = V, Cov(u, z) = U
# and Cov(v, z) = T, every algebraic fit has the centre (U / (a - e), T / (b - e)) / 2. Kasa's has
# e = 0. For the others e is the least root of
#
#     h(e) = V - 4 e - 4 p e^2 - U^2 / (a - e) - T^2 / (b - e)
#
# with p = 0 for Taubin and 1 for Pratt and Hyper. The squared radius is |centre|^2 + 1, plus 2 e
# for Pratt and minus 2 e for Hyper.
from libc.float cimport DBL_EPSILON, DBL_MAX, DBL_MIN

from fastfit._kernels.point_table cimport RUN, AlgebraicForm, AlgebraicRun

# Newton's method doubles the digits, so a step this small is the last that matters.
cdef double LAST_ROOT_STEP = 1e-8
# A few steps are enough, except at a double root, where each gains only one bit.
cdef int MOST_ROOT_STEPS = 100
# With e within this share of b, T / (b - e) has cancelled, and h(e) = 0 gives it instead.
cdef double NEARLY_STRAIGHT = 0.01


cdef struct Secular:  # the secular equation h(e) = 0, and the state of its solution
    vec a, b, variance, u, t, pratt
    vec per_size  # one over the unit of length
    vec e
    vmask climbing
    vec centre_u, centre_v


cdef inline void start_secular(
    const AlgebraicRun* run, int i, int count, double pratt, Secular* h
) noexcept nogil:
    cdef vec major = load_lanes(run.major + i, count)
    cdef vec minor = load_lanes(run.minor + i, count)
    cdef vec per_total = splat(1) / (major + minor)
    cdef vec per_z = load_lanes(run.weight + i, count) * per_total
    h.per_size = vsqrt(per_z)
    h.a = major * per_total
    h.b = minor * per_total
    h.variance = load_lanes(run.zz + i, count) * per_total * per_z
    h.u = load_lanes(run.uz + i, count) * per_total * h.per_size
    h.t = load_lanes(run.vz + i, count) * per_total * h.per_size
    h.pratt = splat(pratt)
    h.e = splat(0)
    h.climbing = at_most(splat(0), h.b)


cdef inline vec head_of(const Secular* h) noexcept nogil:
    return h.variance - splat(4) * h.e * (splat(1) + h.pratt * h.e)


cdef inline void climb(Secular* h) noexcept nogil:
    """Take a step to the least root of h(e) (a - e) (b - e), which is convex up to there."""
    cdef vec a = h.a - h.e
    cdef vec b = h.b - h.e
    cdef vec uu = h.u * h.u
    cdef vec tt = h.t * h.t
    cdef vec head = head_of(h)
    cdef vec value = head * (a * b) - uu * b - tt * a
    cdef vec slope = (splat(4) + splat(8) * h.pratt * h.e) * (a * b) + head * (a + b) - uu - tt
    cdef vmask rising = both(h.climbing, at_most(splat(DBL_MIN), slope))
    cdef vec step = where(rising, vmax(value / slope, splat(0)))
    h.e = vmin(h.e + step, h.b)
    h.climbing = at_most(vmax(splat(LAST_ROOT_STEP) * (h.b - h.e), splat(DBL_MIN)), step)


cdef inline void find_centre(Secular* h) noexcept nogil:
    cdef vec a = h.a - h.e
    cdef vec b = h.b - h.e
    cdef vmask cancelled = at_most(b, splat(NEARLY_STRAIGHT) * h.b)
    h.centre_u = where(at_most(splat(DBL_MIN), a), splat(0.5) * h.u / a)
    cdef vec rest = head_of(h) - splat(2) * h.u * h.centre_u
    h.centre_v = splat(0.5) * either(cancelled, rest, h.t) / either(cancelled, h.t, b)


cdef inline void anchor_arc(
    const Secular* h, double growth, AlgebraicRun* run, int i
) noexcept nogil:
    cdef vec power = splat(1) + splat(growth) * h.e
    cdef vec squared = h.centre_u * h.centre_u + h.centre_v * h.centre_v
    cdef vec radius = vsqrt(squared + power)
    cdef vec distance = vsqrt(squared)
    cdef vmask bends = at_most(squared, splat(DBL_MAX))
    cdef vmask has_side = both(bends, at_most(splat(DBL_EPSILON), distance))
    store(run.gap + i, where(bends, power / ((distance + radius) * h.per_size)))
    store(run.curvature + i, where(bends, h.per_size / radius))
    store(run.toward_u + i, where(has_side, h.centre_u / distance))
    store(run.toward_v + i, either(has_side, h.centre_v / distance, splat(1)))


cdef void solve_algebraic(AlgebraicRun* run, int count, const AlgebraicForm* form) noexcept nogil:
    """Take all the vectors through a stage before the next, so that their divisions overlap."""
    cdef Secular equations[RUN]
    cdef int vectors = (count + LANES - 1) // LANES
    cdef int climbing, i, _
    for i in range(vectors):
        start_secular(run, i * LANES, count, form.pratt, &equations[i])
    for _ in range(MOST_ROOT_STEPS if form.has_root else 0):
        climbing = 0
        for i in range(vectors):
            climb(&equations[i])
            climbing |= mask_bits(equations[i].climbing)
        if not climbing:
            break
    for i in range(vectors):
        find_centre(&equations[i])
    for i in range(vectors):
        anchor_arc(&equations[i], form.growth, run, i * LANES)
