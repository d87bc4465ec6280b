"""Guess a circle or an ellipse from a few points of an edge and their normals."""

from libc.math cimport sqrt
from libc.string cimport memset

from fastfit._core.base.symmetric cimport Factors, entry, factorise, substitute
from fastfit._core.image.measure.outlines cimport ROUND, is_near, unstretch
from fastfit._kernels.pixel_table cimport PRODUCTS, TERMS

# An anchor's normal lies within 25 degrees of its outline's.
cdef double ALIGNED = 0.9
# (a^2 - b^2) / (a^2 + b^2) for axes as 1 to 8.
cdef double MOST_ECCENTRIC = 0.97


cdef struct Conic:
    # The normal equations of  xx + yy = p0 x + p1 y + p2 + p3 (xx - yy) + p4 2xy,  about (x, y).
    double x, y
    double products[PRODUCTS]
    double sides[TERMS]


cdef inline void add_equation(Conic* conic, const double* terms, double side) noexcept nogil:
    cdef int row, column
    for row in range(TERMS):
        conic.sides[row] += terms[row] * side
        for column in range(row, TERMS):
            conic.products[entry(TERMS, row, column)] += terms[row] * terms[column]


cdef inline void sum_anchors(const Seed* seed, double lever, Conic* conic) noexcept nogil:
    """Each anchor lies on the conic, which stays level for `lever` pixels along its tangent."""
    cdef double terms[TERMS]
    cdef double x, y, dx, dy
    cdef int k
    memset(conic, 0, sizeof(Conic))
    conic.x = (seed.anchors[0].x + seed.anchors[seed.count // 2].x) / 2
    conic.y = (seed.anchors[0].y + seed.anchors[seed.count // 2].y) / 2
    for k in range(seed.count):
        x, y = seed.anchors[k].x - conic.x, seed.anchors[k].y - conic.y
        terms[:] = [x, y, 1, x * x - y * y, 2 * x * y]
        add_equation(conic, terms, x * x + y * y)
        if lever:
            dx, dy = -lever * seed.anchors[k].normal_y, lever * seed.anchors[k].normal_x
            terms[:] = [dx, dy, 0, 2 * (x * dx - y * dy), 2 * (x * dy + y * dx)]
            add_equation(conic, terms, 2 * (x * dx + y * dy))


cdef inline bint solve(
    const Conic* conic, const Factors* factors, int unknowns, Outline* outline
) noexcept nogil:
    cdef double p[TERMS]
    cdef double eccentric, x, y, level, longer, shorter
    cdef int i
    for i in range(TERMS):
        p[i] = conic.sides[i] if i < unknowns else 0
    substitute(factors, unknowns, p)
    eccentric = sqrt(p[3] * p[3] + p[4] * p[4])
    if not eccentric < MOST_ECCENTRIC:
        return False
    x = ((1 + p[3]) * p[0] + p[4] * p[1]) / (2 - 2 * eccentric * eccentric)
    y = ((1 - p[3]) * p[1] + p[4] * p[0]) / (2 - 2 * eccentric * eccentric)
    level = p[2] + (p[0] * x + p[1] * y) / 2
    longer, shorter = sqrt(level / (1 - eccentric)), sqrt(level / (1 + eccentric))
    eccentric = (longer - shorter) / (2 * eccentric) if eccentric else 0
    outline[0] = Outline(
        conic.x + x, conic.y + y, (longer + shorter) / 2, eccentric * p[3], eccentric * p[4]
    )
    return shorter > 1


cdef bint follows_anchors(const Seed* seed, double tolerance) noexcept nogil:
    cdef const Facet* anchor
    cdef double x, y, squared
    cdef int k
    for k in range(seed.count):
        anchor = &seed.anchors[k]
        x, y = anchor.x - seed.outline.x, anchor.y - seed.outline.y
        unstretch(&seed.outline, &x, &y)
        squared = unstretch(&seed.outline, &x, &y)
        if not is_near(&seed.outline, anchor.x, anchor.y, tolerance) & (
            (x * anchor.normal_x + y * anchor.normal_y) ** 2 > ALIGNED * ALIGNED * squared
        ):
            return False
    return True


cdef bint fit_anchors(Seed* seed, double lever, double tolerance) noexcept nogil:
    """Give the seed the circle that its anchors follow, or else the ellipse; false if neither."""
    cdef Factors factors
    cdef Conic conic
    sum_anchors(seed, lever, &conic)
    if not factorise(conic.products, TERMS, TERMS, &factors):
        return False
    return (
        solve(&conic, &factors, ROUND, &seed.outline) and follows_anchors(seed, tolerance / 2)
        or solve(&conic, &factors, TERMS, &seed.outline) and follows_anchors(seed, tolerance)
    )
