"""Fans of rays around an outline, and the Gauss-Newton step that their edges ask for."""

from libc.math cimport M_PI, cos, fabs, log, sin

from fastfit._core.image.findings cimport ovality
from fastfit._kernels.pixel_table cimport MOST_RAYS, PACK, PRODUCTS, TERMS

# An ellipse whose axes are as 1 to 2: flatter ones are given up before the arithmetic fails.
cdef double MOST_OVAL = 0.3

cdef enum:
    MOST_PACKS = 32  # MOST_RAYS / PACK

cdef float COSINES[MOST_PACKS + 1][MOST_RAYS]
cdef float SINES[MOST_PACKS + 1][MOST_RAYS]


cdef void tabulate_directions() noexcept:
    cdef int packs, ray
    for packs in range(1, MOST_PACKS + 1):
        for ray in range(packs * PACK):
            COSINES[packs][ray] = cos(2 * M_PI * (ray + 0.5) / (packs * PACK))
            SINES[packs][ray] = sin(2 * M_PI * (ray + 0.5) / (packs * PACK))


tabulate_directions()


cdef void open_fan(Fan* fan, double rays) noexcept nogil:
    """Aim about this many rays."""
    cdef int packs = <int>max(2.0, min(rays / PACK + 0.5, <double>MOST_PACKS))
    fan.count = packs * PACK
    fan.cos, fan.sin = COSINES[packs], SINES[packs]


cdef inline bint sweep_out(const double* products, int size, double* inverse) noexcept nogil:
    """Invert by Gauss-Jordan sweeps, which need no pivoting on a positive definite matrix."""
    cdef double column[TERMS]
    cdef double pivot
    cdef int i, j, k
    for i in range(PRODUCTS):
        inverse[i] = products[i] if i < size * (size + 1) // 2 else 0
    for k in range(size):
        if not inverse[entry(k, k)] > 1e-7 * products[entry(k, k)]:  # the sums are float32
            return False
        pivot = 1 / inverse[entry(k, k)]
        for i in range(size):
            column[i] = inverse[entry(i, k)]
        for i in range(size):
            for j in range(i + 1):
                inverse[entry(i, j)] -= column[i] * pivot * column[j]
        for i in range(size):
            inverse[entry(i, k)] = column[i] * pivot
        inverse[entry(k, k)] = -pivot
    for i in range(PRODUCTS):
        inverse[i] = -inverse[i]
    return True


cdef bint invert_products(const double* products, int unknowns, double* inverse) noexcept nogil:
    if unknowns == TERMS:
        return sweep_out(products, TERMS, inverse)
    return sweep_out(products, 3, inverse)


cdef double step_outline(
    const Sums* sums, int unknowns, double stiffness, Outline* outline, double* inverse
) noexcept nogil:
    """Move the outline to its rays' edges. `stiffness` is the weight that holds it round.

    Return the mean square of the residuals that will remain, or -1 if the edges fix no outline.
    """
    cdef double products[PRODUCTS]
    cdef double offsets[TERMS]
    cdef double step[TERMS]
    cdef double squares = sums.squares
    cdef int i, j
    for i in range(unknowns * (unknowns + 1) // 2):
        products[i] = sums.products[i]
    for i in range(unknowns):
        offsets[i] = sums.offsets[i]
    if unknowns == TERMS:
        products[entry(3, 3)] += stiffness
        products[entry(4, 4)] += stiffness
        offsets[3] -= stiffness * outline.oval_cos * outline.radius
        offsets[4] -= stiffness * outline.oval_sin * outline.radius
    if total_weight(sums) < unknowns - 1 or not invert_products(products, unknowns, inverse):
        return -1
    step[3] = step[4] = 0
    for i in range(unknowns):
        step[i] = 0
        for j in range(unknowns):
            step[i] += inverse[entry(i, j)] * offsets[j]
        squares -= step[i] * sums.offsets[i]
    if not fabs(step[0]) + fabs(step[1]) + fabs(step[2]) < outline.radius:
        return -1
    outline.oval_cos += step[3] / outline.radius
    outline.oval_sin += step[4] / outline.radius
    outline.x += step[0]
    outline.y += step[1]
    outline.radius += step[2]
    if not (ovality(outline) < MOST_OVAL and outline.radius > 1):
        return -1
    return max(squares, 0.0) / total_weight(sums)


cdef double squared_width(double sharpness) noexcept nogil:
    """Return the variance of a Gaussian peak that falls by this much a pixel to each side."""
    return -0.5 / log(1 - max(0.01, min(sharpness, 1.9)) / 2)
