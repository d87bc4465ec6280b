# Weighted sums of one block about a nearby origin and slope.
from fastfit._kernels.point_table cimport WEIGHTED, Block, Frame, Kind, Sums
from fastfit._kernels.simd cimport fmadd, splat, total, vec


cdef struct WideFrame:
    vec x, y, minus_shear


cdef struct WideSums:
    vec w, u, e, uu, ue, ee, uz, vz, zz


cdef inline WideSums no_sums() noexcept nogil:
    cdef vec zero = splat(0)
    return WideSums(zero, zero, zero, zero, zero, zero, zero, zero, zero)


cdef inline void add_line_terms(
    const void* constants, void* state, vec x, vec y, vec w
) noexcept nogil:
    cdef const WideFrame* frame = <const WideFrame*>constants
    cdef WideSums* sums = <WideSums*>state
    cdef vec u = x - frame.x
    cdef vec e = fmadd(frame.minus_shear, u, y - frame.y)
    sums.w = sums.w + w
    sums.u = sums.u + w * u
    sums.e = sums.e + w * e
    sums.uu = fmadd(w * u, u, sums.uu)
    sums.ue = fmadd(w * u, e, sums.ue)
    sums.ee = fmadd(w * e, e, sums.ee)


cdef inline void add_circle_terms(
    const void* constants, void* state, vec x, vec y, vec w
) noexcept nogil:
    cdef const WideFrame* frame = <const WideFrame*>constants
    cdef WideSums* sums = <WideSums*>state
    cdef vec u = x - frame.x
    cdef vec v = y - frame.y
    cdef vec z = fmadd(u, u, v * v)
    add_line_terms(constants, state, x, y, w)
    sums.uz = fmadd(w * z, u, sums.uz)
    sums.vz = fmadd(w * z, v, sums.vz)
    sums.zz = fmadd(w * z, z, sums.zz)


cdef inline void sum_block(
    const Block* block, const Frame* frame, bint circles, bint weighted, Sums* out
) noexcept nogil:
    cdef WideFrame wide = WideFrame(splat(frame.x), splat(frame.y), splat(-frame.shear))
    cdef PointStep step = add_circle_terms if circles else add_line_terms
    cdef WideSums even = no_sums()
    cdef WideSums odd = no_sums()
    cdef WideSums* second = &even if circles or weighted else &odd  # if there are registers
    if weighted:
        walk_layout(block, Layout.WEIGHTED_COLUMNS, step, &wide, &even, second)
    elif block.pairs == NULL:
        walk_layout(block, Layout.COLUMNS, step, &wide, &even, second)
    elif block.pair_kind == Kind.FLOAT32:
        walk_layout(block, Layout.FLOAT_PAIRS, step, &wide, &even, second)
    else:
        walk_layout(block, Layout.PAIRS, step, &wide, &even, second)
    out.w = total(even.w + odd.w) if weighted else block.count
    out.u = total(even.u + odd.u)
    out.e = total(even.e + odd.e)
    out.uu = total(even.uu + odd.uu)
    out.ue = total(even.ue + odd.ue)
    out.ee = total(even.ee + odd.ee)
    if circles:
        out.uz = total(even.uz)
        out.vz = total(even.vz)
        out.zz = total(even.zz)


cdef void line_sums(const Block* block, const Frame* frame, Sums* out) noexcept nogil:
    if block.columns == WEIGHTED:
        sum_block(block, frame, False, True, out)
    else:
        sum_block(block, frame, False, False, out)


cdef void circle_sums(const Block* block, const Frame* frame, Sums* out) noexcept nogil:
    if block.columns == WEIGHTED:
        sum_block(block, frame, True, True, out)
    else:
        sum_block(block, frame, True, False, out)
