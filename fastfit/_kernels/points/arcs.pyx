# Distances to an arc, and their derivatives.
#
# In the arc's frame (u along it, v towards its centre), with curvature k and z = uu + vv:
#     Q = k z - 2 v        S = hypot(k u, 1 - k v)        d = Q / (1 + S)
# This holds through k = 0, and does not cancel on a flat arc. Differentiating k dd + 2 d = Q by
# (shift, turn, curvature) gives J = (1 - k v, u, (z - dd) / 2) / S, and once more
#     J_a J_b + d d_ab = (J_a J_b + d Q_ab / 2 - dd (J_a [b is k] + J_b [a is k])) / S
# where Q_ab / 2 is k for (shift, shift), v for (turn, turn), -v for (shift, k), and else 0.
from fastfit._kernels.point_table cimport WEIGHTED, Arc, ArcSums, Block

# S squared is kept above this, so that a point on the very centre divides by no zero.
cdef double NEAREST_CENTRE = 1e-24

cdef enum:
    # Points are placed a strip at a time and summed afterwards. In one loop, the sums would wait
    # on each square root and division in turn.
    STRIP = 128


cdef enum Terms:
    INFORMATION
    ROUGH  # the gradient alone, with no square root or division; only near the arc
    DERIVATIVES


cdef struct WideArc:
    vec origin_x, origin_y, anchor_x, anchor_y, normal_x, normal_y, curvature, nearest


cdef struct Placed:  # a vector of points in the arc's frame
    vec u, v, w, s, shared


cdef struct WideArcSums:
    vec squares
    vec information[6]
    vec gradient[3]
    vec hessian[6]


cdef inline void add_outer_product(vec* matrix, vec w, const vec* row) noexcept nogil:
    matrix[0] = fmadd(w * row[0], row[0], matrix[0])
    matrix[1] = fmadd(w * row[0], row[1], matrix[1])
    matrix[2] = fmadd(w * row[0], row[2], matrix[2])
    matrix[3] = fmadd(w * row[1], row[1], matrix[3])
    matrix[4] = fmadd(w * row[1], row[2], matrix[4])
    matrix[5] = fmadd(w * row[2], row[2], matrix[5])


cdef inline Placed in_frame(const WideArc* arc, vec x, vec y, vec w) noexcept nogil:
    cdef vec dx = (x - arc.origin_x) - arc.anchor_x
    cdef vec dy = (y - arc.origin_y) - arc.anchor_y
    cdef vec u = dx * arc.normal_y - dy * arc.normal_x
    return Placed(u, fmadd(dx, arc.normal_x, dy * arc.normal_y), w, w, w)


cdef inline void place_points(
    const void* constants, void* cursor, vec x, vec y, vec w
) noexcept nogil:
    cdef const WideArc* arc = <const WideArc*>constants
    cdef Placed point = in_frame(arc, x, y, w)
    cdef vec sideways = arc.curvature * point.u
    cdef vec inward = splat(1) - arc.curvature * point.v
    cdef vec s_squared = vmax(fmadd(sideways, sideways, inward * inward), arc.nearest)
    point.s = vsqrt(s_squared)
    point.shared = splat(1) / (point.s + s_squared)  # serves 1 / S and 1 / (1 + S)
    (<Placed**>cursor)[0][0] = point
    (<Placed**>cursor)[0] += 1


cdef inline void add_rough_terms(
    const void* constants, void* state, vec x, vec y, vec w
) noexcept nogil:
    """Take d / S from its series in e = k Q."""
    cdef const WideArc* arc = <const WideArc*>constants
    cdef WideArcSums* sums = <WideArcSums*>state
    cdef Placed point = in_frame(arc, x, y, w)
    cdef vec half_z = splat(0.5) * fmadd(point.u, point.u, point.v * point.v)
    cdef vec half_q = arc.curvature * half_z - point.v
    cdef vec half_e = arc.curvature * half_q
    cdef vec series = fmadd(half_e, splat(-35.0 / 8), splat(2.5))
    cdef vec pull = half_q * fmadd(half_e, fmadd(half_e, series, splat(-1.5)), splat(1))
    cdef vec square = pull * half_q
    cdef vec row[3]
    cdef int i
    row[0] = splat(1) - arc.curvature * point.v
    row[1] = point.u
    row[2] = fmadd(splat(-0.5), square, half_z)
    sums.squares = fmadd(w, square, sums.squares)
    for i in range(3):
        sums.gradient[i] = fmadd(w * pull, row[i], sums.gradient[i])


cdef inline void add_arc_terms(
    const Placed* point, vec k, vec w, bint second_order, WideArcSums* sums
) noexcept nogil:
    cdef vec u = point.u
    cdef vec v = point.v
    cdef vec z = fmadd(u, u, v * v)
    cdef vec inward = splat(1) - k * v
    cdef vec inverse_s = fmadd(point.shared, point.s, point.shared)
    cdef vec d = (k * z - (v + v)) * (point.shared * point.s)
    cdef vec row[3]
    cdef vec pull, bend
    cdef int i
    row[0] = inward * inverse_s
    row[1] = u * inverse_s
    row[2] = (z - d * d) * (splat(0.5) * inverse_s)
    sums.squares = fmadd(w * d, d, sums.squares)
    add_outer_product(sums.information, w, row)
    if second_order:
        for i in range(3):
            sums.gradient[i] = fmadd(w * d, row[i], sums.gradient[i])
        add_outer_product(sums.hessian, w * inverse_s, row)
        pull = w * d * inverse_s
        bend = pull * d
        sums.hessian[0] = fmadd(pull, k, sums.hessian[0])
        sums.hessian[2] = sums.hessian[2] - fmadd(bend, row[0], pull * v)
        sums.hessian[3] = fmadd(pull, v, sums.hessian[3])
        sums.hessian[4] = sums.hessian[4] - bend * row[1]
        sums.hessian[5] = sums.hessian[5] - (bend + bend) * row[2]


cdef inline void add_strips(
    const Block* block, const WideArc* arc, bint second_order, WideArcSums* sums
) noexcept nogil:
    cdef Placed placed[STRIP]
    cdef Placed* end
    cdef Block strip = block[0]
    cdef int start = 0
    cdef int i
    while start < block.count:
        cut_strip(block, start, STRIP, &strip)
        end = placed
        walk_points_or_pairs(&strip, place_points, arc, &end, &end)
        i = 0
        if block.extras != WEIGHTED:
            while i < strip.count // LANES:
                add_arc_terms(&placed[i], arc.curvature, splat(1), second_order, sums)
                i += 1
        while placed + i < end:
            add_arc_terms(&placed[i], arc.curvature, placed[i].w, second_order, sums)
            i += 1
        start += STRIP


cdef inline void add_arc_sums(
    const Block* block, const Arc* arc, Terms terms, ArcSums* out
) noexcept nogil:
    cdef WideArc wide = WideArc(
        splat(arc.origin_x), splat(arc.origin_y), splat(arc.anchor_x), splat(arc.anchor_y),
        splat(arc.normal_x), splat(arc.normal_y), splat(arc.curvature), splat(NEAREST_CENTRE),
    )
    cdef WideArcSums sums
    cdef int i
    sums.squares = splat(0)
    for i in range(6):
        sums.information[i] = splat(0)
        sums.hessian[i] = splat(0)
        sums.gradient[i // 2] = splat(0)
    if terms == Terms.ROUGH:
        walk_points_or_pairs(block, add_rough_terms, &wide, &sums, &sums)
    else:
        add_strips(block, &wide, terms == Terms.DERIVATIVES, &sums)
    out.squares += total(sums.squares)
    for i in range(6):
        if terms != Terms.ROUGH:
            out.information[i] += total(sums.information[i])
        if terms == Terms.DERIVATIVES:
            out.hessian[i] += total(sums.hessian[i])
    if terms != Terms.INFORMATION:
        for i in range(3):
            out.gradient[i] += total(sums.gradient[i])


cdef void arc_information(const Block* block, const Arc* arc, ArcSums* out) noexcept nogil:
    add_arc_sums(block, arc, Terms.INFORMATION, out)


cdef void arc_rough_gradient(const Block* block, const Arc* arc, ArcSums* out) noexcept nogil:
    add_arc_sums(block, arc, Terms.ROUGH, out)


cdef void arc_derivatives(const Block* block, const Arc* arc, ArcSums* out) noexcept nogil:
    add_arc_sums(block, arc, Terms.DERIVATIVES, out)
