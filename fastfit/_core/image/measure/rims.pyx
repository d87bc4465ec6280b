"""Stand calipers around an outline, and move it toward the edges that they meet."""

from libc.math cimport M_PI, cos, fabs, sin

from fastfit._core.base.symmetric cimport dot, entry, invert, multiply
from fastfit._core.image.edges.calipers cimport set_origin
from fastfit._core.image.measure.outlines cimport ROUND, axis_ratio, ovality
from fastfit._core.image.pixels.source cimport pixel_kernels
from fastfit._kernels.pixel_table cimport MOST_CALIPERS, PACK, PRODUCTS, TERMS

# A flatter ellipse is two lines. It is given up before the arithmetic fails.
cdef double FLATTEST = 0.1

cdef enum:
    MOST_PACKS = 16  # MOST_CALIPERS / PACK

cdef float COSINES[MOST_PACKS + 1][MOST_CALIPERS]
cdef float SINES[MOST_PACKS + 1][MOST_CALIPERS]


cdef void tabulate_directions() noexcept:
    cdef int packs, i
    for packs in range(1, MOST_PACKS + 1):
        for i in range(packs * PACK):
            COSINES[packs][i] = cos(2 * M_PI * (i + 0.5) / (packs * PACK))
            SINES[packs][i] = sin(2 * M_PI * (i + 0.5) / (packs * PACK))


tabulate_directions()


cdef void open_rim(Rim* rim, double calipers) noexcept nogil:
    """Give the rim about this many calipers."""
    cdef int packs = <int>max(1.0, min(calipers / PACK + 0.5, <double>MOST_PACKS))
    rim.calipers.count = packs * PACK
    rim.cos, rim.sin = COSINES[packs], SINES[packs]


cdef void stand_rim(
    Rim* rim, const Plane* plane, const Outline* outline, float tolerance
) noexcept nogil:
    cdef double oval = ovality(outline)
    cdef double longer = outline.radius + oval
    set_origin(&rim.calipers, plane, outline.x - longer, outline.y - longer)
    rim.calipers.depth = outline.radius - oval  # beyond the middle lies the other side
    pixel_kernels.place_rim(outline, tolerance, rim)


cdef bint invert_terms(const double* products, int unknowns, double* inverse) noexcept nogil:
    if unknowns == TERMS:
        return invert(products, TERMS, TERMS, inverse)
    return invert(products, TERMS, ROUND, inverse)


cdef double step_outline(
    const Sums* sums, int unknowns, double stiffness, Outline* outline, double* inverse
) noexcept nogil:
    """Move the outline by linear least squares. `stiffness` is the weight that holds it round.

    Return the mean square of the residuals that will remain, or -1 if the edges fix no outline.
    """
    cdef double products[PRODUCTS]
    cdef double offsets[TERMS]
    cdef double step[TERMS]
    cdef int i
    for i in range(PRODUCTS):
        products[i] = sums.products[i]
    for i in range(TERMS):
        offsets[i] = sums.offsets[i]
    products[entry(TERMS, 3, 3)] += stiffness
    products[entry(TERMS, 4, 4)] += stiffness
    offsets[3] -= stiffness * outline.oval_cos
    offsets[4] -= stiffness * outline.oval_sin
    if sums.weight < unknowns - 1 or not invert_terms(products, unknowns, inverse):
        return -1
    multiply(inverse, offsets, TERMS, step)
    if not fabs(step[0]) + fabs(step[1]) + fabs(step[2]) < outline.radius:
        return -1
    outline.x += step[0]
    outline.y += step[1]
    outline.radius += step[2]
    outline.oval_cos += step[3]
    outline.oval_sin += step[4]
    if not (outline.radius > 1 and axis_ratio(outline) > FLATTEST):
        return -1
    return max(sums.squares - dot(step, offsets, TERMS), 0.0) / sums.weight
