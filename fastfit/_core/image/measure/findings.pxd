# What is known of one circle or ellipse in an image.
from libc.stdint cimport uint64_t

from fastfit._kernels.pixel_table cimport Outline

cdef enum:
    SECTORS = 64  # of an outline: one bit each

cdef enum Side:  # of a ring
    NO_RING
    OUTER
    INNER
    MIDDLE


cdef struct Finding:
    Outline outline  # in the pixels of the image
    int level  # on which it was last seen
    float polarity  # +1 if the image brightens outward
    float strength, width  # of its edge, on that level
    float blur  # that width in the image's pixels
    uint64_t seen  # sectors
    float support  # the share of its visible part that was seen
    float visible  # the share that lies in the image and the mask
    float tilt  # the rms tangent of the angle between its edge and its outline
    float separation  # the contrast of its inside and its surround, over their scatter
    bint ragged  # on a finer level its edge would stray beyond the calipers
    float evidence  # -log of the chance that one given outline would be seen so well
    float own_score  # -log of its number of false alarms (NFA)
    float score  # with the credit for its company
    int kind  # the bin in which it is counted with its like
    bint nested  # it lies inside a far clearer shape, of a few times its size
    float partner  # how far outside it, on its level, lies the other side of its ring; or 0
    bint resolved  # the two sides can be told apart
    Side side
    int mate  # the index of the inner side, if this is the outer
    int fit  # its index among the measurements, or -1
    float misfit  # the rms distance of its edge from its outline, once measured
    float contrast  # the brightness inside less that outside, once measured


cdef inline float coverage(const Finding* finding) noexcept nogil:
    return finding.support * finding.visible


cdef inline int caliper_of_sector(int calipers, int sector) noexcept nogil:
    return (2 * sector + 1) * calipers // (2 * SECTORS)


cdef inline bint was_seen(const Finding* finding, int calipers, int index) noexcept nogil:
    return finding.seen >> ((2 * index + 1) * SECTORS // (2 * calipers)) & 1


cdef inline int count_sectors(uint64_t bits) noexcept nogil:
    bits -= bits >> 1 & 0x5555555555555555ULL  # add the bits in pairs, then fours, then bytes
    bits = (bits & 0x3333333333333333ULL) + (bits >> 2 & 0x3333333333333333ULL)
    return ((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010101ULL >> 56
