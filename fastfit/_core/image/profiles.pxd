from fastfit._core.image.fans cimport sector_of_ray
from fastfit._core.image.findings cimport Finding
from fastfit._core.image.pyramid cimport Level


cdef struct Rim:
    # What the mean of a finding's rays shows on one level, in that level's pixels.
    const Level* level
    double radius  # of the finding's own edge
    double strength, width  # of that edge; the strength is 0 if it is not there
    double partner  # how far outside it lies the other side of its ring; 0 if there is none
    double flank  # its slope half the ring's width beyond it, over its strength


cdef Rim view_rim(const Level* level, const Finding* finding, int reach) noexcept nogil


cdef inline bint was_seen(const Finding* finding, int rays, int ray) noexcept nogil:
    return finding.seen >> sector_of_ray(rays, ray) & 1
