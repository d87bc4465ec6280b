# Distances to a sphere or a cylinder, and their derivatives; the twin in space of arcs.pyx.
#
# The frame's origin is on the surface: h points to the centre, and v along a cylinder's axis. With
# the curvature k, and z = uu + hh for a cylinder or uu + vv + hh for a sphere:
#     Q = k z - 2 h        S = sqrt(1 + k Q)        d = Q / (1 + S)
# The unknowns shift the frame along h, turn h towards u, tilt it towards v, spin v towards u, and
# change k. For a cylinder, and without the terms in k v for a sphere,
#     J = (1 - k h, u, v - k v h, -k u v, (z - dd) / 2) / S
from fastfit._kernels.point_table cimport Block
from fastfit._kernels.space_table cimport (
    CURVATURE,
    SHIFT,
    SPIN,
    SURFACE_PRODUCTS,
    SURFACE_UNKNOWNS,
    TILT,
    TURN,
    Frame,
    SurfaceSums,
)


cdef struct WideSurface:  # SurfaceSums, and then the curvature
    vec squares
    vec information[SURFACE_PRODUCTS]
    vec gradient[SURFACE_UNKNOWNS]
    vec products[SURFACE_PRODUCTS]
    vec bends[SURFACE_UNKNOWNS]
    vec pull
    vec pulls[3]
    vec second_pulls[6]
    vec curvature


cdef inline void add_surface(WideSurface* sums, bint is_sphere, const vec* p, vec w) noexcept nogil:
    cdef vec u = p[0], v = p[1], h = p[2], k = sums.curvature
    cdef vec inward = splat(1) - k * h
    cdef vec sideways = fmadd(v, v, u * u) if is_sphere else u * u
    cdef vec s_squared = vmax(fmadd(k * k, sideways, inward * inward), splat(NEAREST_CENTRE))
    cdef vec s = vsqrt(s_squared)
    cdef vec shared = splat(1) / (s + s_squared)
    cdef vec inverse_s = fmadd(shared, s, shared)
    cdef vec z = fmadd(h, h, sideways)
    cdef vec d = (k * z - (h + h)) * (shared * s)
    cdef vec pull = w * d * inverse_s
    cdef vec row[SURFACE_UNKNOWNS]
    cdef int at = 0
    cdef int i, j
    row[SHIFT], row[TURN] = inward * inverse_s, u * inverse_s
    row[TILT] = v * (inverse_s if is_sphere else row[SHIFT])
    row[SPIN] = (splat(0) - k * v) * row[TURN]
    row[CURVATURE] = (z - d * d) * (splat(0.5) * inverse_s)
    sums.squares = fmadd(w * d, d, sums.squares)
    for i in range(SURFACE_UNKNOWNS):
        for j in range(i, SURFACE_UNKNOWNS):
            if not (is_sphere and (i == SPIN or j == SPIN)):
                sums.information[at] = fmadd(w * row[i], row[j], sums.information[at])
                sums.products[at] = fmadd(w * row[i] * inverse_s, row[j], sums.products[at])
            at += 1
        if not (is_sphere and i == SPIN):
            sums.gradient[i] = fmadd(w * d, row[i], sums.gradient[i])
            sums.bends[i] = fmadd(pull * d, row[i], sums.bends[i])
    sums.pull = sums.pull + pull
    for i in range(2 if is_sphere else 0, 3):
        sums.pulls[i] = fmadd(pull, p[i], sums.pulls[i])
    if not is_sphere:
        add_outer_product(sums.second_pulls, pull, p)


cdef inline void add_sphere(void* sums, int _index, const vec* p, vec w) noexcept nogil:
    add_surface(<WideSurface*>sums, True, p, w)


cdef inline void add_cylinder(void* sums, int _index, const vec* p, vec w) noexcept nogil:
    add_surface(<WideSurface*>sums, False, p, w)


cdef void surface_sums(
    const Block* block, const Frame* frame, double curvature, bint is_sphere, SurfaceSums* out
) noexcept nogil:
    cdef int count = sizeof(SurfaceSums) // sizeof(double)
    cdef WideSurface sums
    sums.curvature = splat(curvature)
    if is_sphere:
        sum_in_space(block, frame, add_sphere, <vec*>&sums, count, <double*>out)
    else:
        sum_in_space(block, frame, add_cylinder, <vec*>&sums, count, <double*>out)
