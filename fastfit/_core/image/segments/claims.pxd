# Marks the pixels of edges that are accounted for, so that no other seed or level reports them.
#
# A pixel has a bit for each eighth of a turn that a normal can point to. So a crossing edge, or the
# other side of a thin stroke, is still free. A second set of bits marks arcs, which only coarser
# levels heed.
from libc.math cimport fabsf
from libc.stdint cimport uint8_t, uint16_t

cdef enum:
    CURVED = 8  # the shift to the second set


cdef struct Claims:
    uint16_t* bits  # for each pixel of the image
    int width, height


cdef inline uint8_t facing(float normal_x, float normal_y) noexcept nogil:
    """Return the bit of a direction."""
    cdef int octant = fabsf(normal_y) > fabsf(normal_x)
    octant = 3 - octant if normal_x < 0 else octant
    return 1 << (7 - octant if normal_y < 0 else octant)


cdef inline Py_ssize_t pixel_at(const Claims* claims, float x, float y) noexcept nogil:
    return (
        <Py_ssize_t>min(max(<int>(y + <float>0.5), 0), claims.height - 1) * claims.width
        + min(max(<int>(x + <float>0.5), 0), claims.width - 1)
    )


cdef inline uint8_t with_neighbours(uint8_t bit) noexcept nogil:
    return bit | bit << 1 | bit >> 7 | bit >> 1 | bit << 7


cdef inline void claim(Claims* claims, float x, float y, uint8_t bit) noexcept nogil:
    """Take a direction and the two beside it."""
    claims.bits[pixel_at(claims, x, y)] |= with_neighbours(bit)


cdef inline bint is_claimed(
    const Claims* claims, float x, float y, uint8_t bit, int reach
) noexcept nogil:
    """Look across the edge, to `reach` pixels on each side."""
    cdef int sideways = (bit & 0b10011001) != 0
    cdef uint16_t seen = 0
    cdef int k
    for k in range(-reach, reach + 1):
        seen |= claims.bits[pixel_at(claims, x + k * sideways, y + k * (1 - sideways))]
    return (seen | seen >> CURVED) & bit
