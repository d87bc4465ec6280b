from libc.stdint cimport uint8_t

from fastfit._core.image.pixels.pyramid cimport Level
from fastfit._core.image.segments.claims cimport Claims
from fastfit._core.image.segments.seeds cimport Seed

cdef enum:
    CHUNK = 8  # points probed at once


cdef struct Sums:
    double n, u, v, uu, uv, vv, strength


cdef struct Track:
    # A straight edge, followed a pixel at a time along u, the image's axis that it is nearer to.
    # v is the other axis. The line is v = level + slope (u - origin).
    const Level* source
    bint is_steep  # u is y
    float sign  # +1 if the image brightens with v
    uint8_t facing
    bint is_faint
    int origin
    int longest_gap  # that the caller allows
    double level, slope
    Sums sums  # of u - origin, and v
    int first, last  # u of its first and last points
    float* places  # v of the edge, by u; with room for two chunks beyond each border
    float* strengths  # its gradient along v; 0 where there is no edge


cdef bint grow(Track* track, const Seed* seed, const Claims* claims) noexcept nogil
cdef int count_along(Track* track, int first) noexcept nogil
cdef void follow_beside(const Track* track, double shift, Track* other) noexcept nogil
cdef double squared_misfit(const Track* track) noexcept nogil
cdef void trim(Track* track) noexcept nogil
cdef double end_of(const Track* track, int step) noexcept nogil


cdef inline double line_at(const Track* track, double u) noexcept nogil:
    return track.level + track.slope * (u - track.origin)


cdef inline void in_image(
    const Track* track, double u, double v, double* x, double* y
) noexcept nogil:
    x[0] = track.source.scale * (v if track.is_steep else u)
    y[0] = track.source.scale * (u if track.is_steep else v)
