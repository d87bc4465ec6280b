# An ellipse's moments, its distances, and their derivatives by the terms of its conic.
#
# Let the conic F have the gradient g n at a point's foot, with the tangent t and the distance d.
# For each of its terms f, with H the second derivatives of F:
#     J = f / g        N = n . grad f / g        T = t . grad f / g - J t'Hn / g
# J is the derivative of d, and the Hessian of dd / 2 is
#     (1 + d n'Hn / g) J J' - d (J N' + N J') - dd T T' / (1 + d t'Ht / g)
from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport M_PI

from fastfit._kernels.ellipse_table cimport (
    PRODUCTS,
    TERMS,
    ConicEllipse,
    ConicMoments,
    ConicSums,
    EllipseKernels,
    Frame,
    mean_radius,
)
from fastfit._kernels.point_table cimport WEIGHTED, Block, Model, X, Y, planar

include "feet.pyx"

# 1 + d t'Ht / g is kept above this, for it is zero at a centre of curvature.
cdef double NEAREST_FOCUS = 1e-12


cdef struct WideAxes:
    vec origin_x, origin_y, mean_x, mean_y, along_x, along_y, stretch


cdef struct WideConicMoments:
    vec third[4]
    vec fourth[5]


cdef struct WideConic:
    WideAxes axes
    WideEllipse ellipse
    vec major, per_gradient, xx, xy, yy  # the last three are H


cdef struct WideConicSums:
    vec squares
    vec information[PRODUCTS]
    vec gradient[TERMS]
    vec hessian[PRODUCTS]


cdef inline WideAxes widened_axes(const Frame* frame) noexcept nogil:
    return WideAxes(
        splat(frame.origin_x), splat(frame.origin_y), splat(frame.mean_x), splat(frame.mean_y),
        splat(frame.along_x / frame.unit), splat(frame.along_y / frame.unit), splat(frame.stretch),
    )


cdef inline void onto_frame(const WideAxes* axes, vec* x, vec* y) noexcept nogil:
    cdef vec dx = (x[0] - axes.origin_x) - axes.mean_x
    cdef vec dy = (y[0] - axes.origin_y) - axes.mean_y
    x[0] = fmadd(dx, axes.along_x, dy * axes.along_y)
    y[0] = dy * axes.along_x - dx * axes.along_y


cdef inline void add_conic_powers(
    const void* axes, void* state, vec u, vec v, vec w
) noexcept nogil:
    cdef WideConicMoments* sums = <WideConicMoments*>state
    cdef vec uu, uv, vv
    onto_frame(<const WideAxes*>axes, &u, &v)
    v = v * (<const WideAxes*>axes).stretch
    uu, uv, vv = u * u, u * v, v * v
    sums.third[0] = fmadd(w * uu, u, sums.third[0])
    sums.third[1] = fmadd(w * uu, v, sums.third[1])
    sums.third[2] = fmadd(w * vv, u, sums.third[2])
    sums.third[3] = fmadd(w * vv, v, sums.third[3])
    sums.fourth[0] = fmadd(w * uu, uu, sums.fourth[0])
    sums.fourth[1] = fmadd(w * uu, uv, sums.fourth[1])
    sums.fourth[2] = fmadd(w * uu, vv, sums.fourth[2])
    sums.fourth[3] = fmadd(w * vv, uv, sums.fourth[3])
    sums.fourth[4] = fmadd(w * vv, vv, sums.fourth[4])


cdef void conic_moments(const Block* block, const Frame* frame, ConicMoments* out) noexcept nogil:
    cdef WideAxes axes = widened_axes(frame)
    cdef WideConicMoments sums
    clear_vectors(<vec*>&sums, 9)
    walk_points_or_pairs(block, add_conic_powers, &axes, &sums, &sums)
    add_totals(<vec*>&sums, 9, <double*>out)


cdef inline void term_slopes(vec u, vec v, vec du, vec dv, vec* out) noexcept nogil:
    """Give each term's derivative along (du, dv)."""
    out[0] = splat(2) * (u * du - v * dv)
    out[1] = splat(2) * fmadd(u, dv, v * du)
    out[2], out[3], out[4] = du, dv, splat(0)


cdef inline void add_outer(vec* matrix, const vec* left, const vec* right) noexcept nogil:
    cdef int k = 0
    cdef int i, j
    for i in range(TERMS):
        for j in range(i, TERMS):
            matrix[k] = fmadd(left[i], right[j], matrix[k])
            k += 1


cdef inline void add_conic_terms(
    const WideConic* conic, const Foot* foot, vec w, bint second_order, WideConicSums* sums
) noexcept nogil:
    cdef const WideEllipse* ellipse = &conic.ellipse
    cdef vec length = normal_length(ellipse, foot)
    cdef vec inverse_length = splat(1) / length
    cdef vec d = (foot.s - ellipse.b_squared) * length * conic.major
    cdef vec per_g = conic.per_gradient * inverse_length
    cdef vec along = foot.p * conic.major
    cdef vec across = foot.q * ellipse.b * conic.major
    cdef vec u = fmadd(along, ellipse.along_x, ellipse.x) - across * ellipse.along_y
    cdef vec v = fmadd(along, ellipse.along_y, fmadd(across, ellipse.along_x, ellipse.y))
    cdef vec row[TERMS]
    cdef vec weighted[TERMS]
    cdef vec normal[TERMS]
    cdef vec turn[TERMS]
    cdef vec nx, ny, hx, hy, nn, tn, tt, half, bend
    cdef int i
    v = v * conic.axes.stretch
    row[2], row[3], row[4] = u * per_g, v * per_g, per_g
    row[0], row[1] = u * row[2] - v * row[3], (u + u) * row[3]
    for i in range(TERMS):
        weighted[i] = w * row[i]
    sums.squares = fmadd(w * d, d, sums.squares)
    add_outer(sums.information, weighted, row)
    if not second_order:
        return
    along, across = foot.p * inverse_length, foot.q * ellipse.inverse_b * inverse_length
    nx = along * ellipse.along_x - across * ellipse.along_y
    ny = fmadd(along, ellipse.along_y, across * ellipse.along_x)
    hx, hy = fmadd(conic.xx, nx, conic.xy * ny), fmadd(conic.xy, nx, conic.yy * ny)
    nn, tn = fmadd(nx, hx, ny * hy) * per_g, (nx * hy - ny * hx) * per_g
    tt = (conic.xx + conic.yy) * per_g - nn
    nx, ny = nx * per_g, ny * per_g
    term_slopes(u, v, nx, ny * conic.axes.stretch, normal)
    term_slopes(u, v, splat(0) - ny, nx * conic.axes.stretch, turn)
    half = fmadd(splat(0.5) * d, nn, splat(0.5))
    bend = w * d * d / vmin(splat(-1) - d * tt, splat(-NEAREST_FOCUS))
    for i in range(TERMS):
        sums.gradient[i] = fmadd(weighted[i], d, sums.gradient[i])
        normal[i] = half * row[i] - d * normal[i]
        turn[i] = turn[i] - tn * row[i]
        row[i] = bend * turn[i]
    add_outer(sums.hessian, weighted, normal)
    add_outer(sums.hessian, normal, weighted)
    add_outer(sums.hessian, row, turn)


cdef inline void place_foot(
    const void* constants, void* cursor, vec x, vec y, vec w
) noexcept nogil:
    cdef const WideConic* conic = <const WideConic*>constants
    cdef Foot* foot = (<Foot**>cursor)[0]
    onto_frame(&conic.axes, &x, &y)
    onto_axes(&conic.ellipse, x, y, foot)
    foot.w = w
    (<Foot**>cursor)[0] += 1


cdef inline void add_conic_sums(
    const Block* block, const ConicEllipse* ellipse, bint second_order, ConicSums* out
) noexcept nogil:
    cdef double stretch = ellipse.frame.stretch
    cdef WideConic conic
    cdef int length = 1 + PRODUCTS + (TERMS + PRODUCTS if second_order else 0)
    cdef WideConicSums sums
    cdef Foot feet[FEET]
    cdef int start = 0
    cdef Block strip = block[0]
    cdef Foot* end
    cdef int whole, i
    conic.axes = widened_axes(&ellipse.frame)
    conic.ellipse = widened_ellipse(&ellipse.model)
    conic.major = splat(ellipse.model.level)
    conic.per_gradient = splat(0.5 * ellipse.model.level / ellipse.depth)
    conic.xx = splat(2 * (1 + ellipse.conic.p))
    conic.xy = splat(2 * ellipse.conic.r * stretch)
    conic.yy = splat(2 * (1 - ellipse.conic.p) * stretch * stretch)
    clear_vectors(<vec*>&sums, length)
    while start < block.count:
        cut_strip(block, start, FEET * LANES, &strip)
        end = feet
        walk_points_or_pairs(&strip, place_foot, &conic, &end, &end)
        find_feet(&conic.ellipse, feet, end - feet)
        whole = 0 if block.extras == WEIGHTED else strip.count // LANES
        for i in range(whole):
            add_conic_terms(&conic, &feet[i], splat(1), second_order, &sums)
        for i in range(whole, end - feet):
            add_conic_terms(&conic, &feet[i], feet[i].w, second_order, &sums)
        start += FEET * LANES
    add_totals(<vec*>&sums, length, <double*>out)


cdef void conic_information(
    const Block* block, const ConicEllipse* ellipse, ConicSums* out
) noexcept nogil:
    add_conic_sums(block, ellipse, False, out)


cdef void conic_derivatives(
    const Block* block, const ConicEllipse* ellipse, ConicSums* out
) noexcept nogil:
    add_conic_sums(block, ellipse, True, out)


cdef inline void read_onto_axes(
    const Block* block, int start, const WideEllipse* ellipse, Foot* point
) noexcept nogil:
    cdef vec x = lanes_at(block.values[X], start, block.count - start)
    onto_axes(ellipse, x, lanes_at(block.values[Y], start, block.count - start), point)


cdef void ellipse_residuals(const Block* block, const Model* model, double* out) noexcept nogil:
    cdef WideEllipse ellipse = widened_ellipse(model)
    cdef vec major = splat(model.level)
    cdef Foot feet[FEET]
    cdef int start = 0
    cdef int count, i
    while start < block.count:
        count = min((block.count - start - 1) // LANES + 1, <int>FEET)
        for i in range(count):
            read_onto_axes(block, start + i * LANES, &ellipse, &feet[i])
        find_feet(&ellipse, feet, count)
        for i in range(count):
            store(
                out + start,
                (feet[i].s - ellipse.b_squared) * normal_length(&ellipse, &feet[i]) * major,
            )
            start += LANES


cdef void rough_ellipse_residuals(
    const Block* block, const Model* model, double* out
) noexcept nogil:
    """Divide the conic's value by its gradient where the ray from the centre meets the ellipse."""
    cdef WideEllipse ellipse = widened_ellipse(model)
    cdef vec half = splat(0.5 * model.level)
    cdef vec per_b_squared = ellipse.inverse_b * ellipse.inverse_b
    cdef vec xx, yy
    cdef Foot point
    cdef int start = 0
    while start < block.count:
        read_onto_axes(block, start, &ellipse, &point)
        xx = fmadd(point.x, point.x, splat(OFF_AXIS))
        yy = point.y * point.y * per_b_squared
        store(
            out + start,
            (xx + yy - splat(1)) * half * vsqrt((xx + yy) / fmadd(yy, per_b_squared, xx)),
        )
        start += LANES


cdef inline vec turn_along(const WideEllipse* ellipse, const Foot* point) noexcept nogil:
    """Return the arc from the long axis, in mean radii, to the first harmonic of its speed."""
    cdef Model unit = planar(0, 0, 1, 0, 1)
    cdef WideModel circle = widened(&unit, 1)
    cdef vec one = splat(1)
    cdef vec c = point.x
    cdef vec s = point.y * ellipse.inverse_b
    cdef vec sway = c * s / fmadd(c, c, fmadd(s, s, splat(OFF_AXIS)))
    return arc_length(&circle, c, s) - sway * (one - ellipse.b) / (one + ellipse.b)


cdef void ellipse_places(
    const Block* block, const Model* model, double x, double y, double* out
) noexcept nogil:
    cdef WideEllipse ellipse = widened_ellipse(model)
    cdef vec radius = splat(mean_radius(model))
    cdef vec first, turn
    cdef Foot point
    cdef int start = 0
    onto_axes(&ellipse, splat(x), splat(y), &point)
    first = turn_along(&ellipse, &point)
    while start < block.count:
        read_onto_axes(block, start, &ellipse, &point)
        turn = turn_along(&ellipse, &point) - first
        turn = turn - where(above(turn, splat(M_PI)), splat(2 * M_PI))
        turn = turn + where(above(splat(-M_PI), turn), splat(2 * M_PI))
        store(out + start, turn * radius)
        start += LANES


cdef EllipseKernels ellipse_kernels = EllipseKernels(
    conic_moments, conic_information, conic_derivatives, ellipse_residuals,
    rough_ellipse_residuals, ellipse_places,
)
ellipse_table = PyCapsule_New(&ellipse_kernels, NULL, NULL)
