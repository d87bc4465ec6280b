"""Average a finding's rays into one profile, which shows its edge and whether it is a ring's."""

from libc.math cimport fabs, floor, sqrt

from fastfit._core.image.fans cimport open_fan, squared_width
from fastfit._core.image.findings cimport rescaled
from fastfit._core.image.source cimport pixel_kernels
from fastfit._kernels.pixel_table cimport MOST_RAYS, MOST_REACH, Fan, Outline

# Rays that must see the edge, and four times as many if it is under this many times the noise.
cdef double RAYS = 24
cdef double NOISY = 10
# The finding's own edge lies within this many pixels of it, and the nearer the likelier.
cdef int OWN_REACH = 2
# The two sides of a ring are within this factor in strength. A sharpening halo is weaker.
cdef double PARTNER_STRENGTH = 0.5


cdef inline double bend_at(const float* slopes, int k) noexcept nogil:
    return 2 * slopes[k] - slopes[k - 1] - slopes[k + 1]


cdef inline double summit(const float* slopes, int k) noexcept nogil:
    return k + (slopes[k + 1] - slopes[k - 1]) / (2 * bend_at(slopes, k))


cdef double find_own(const float* slopes, Rim* rim) noexcept nogil:
    """Describe the peak of the slopes near their middle, and return its place."""
    cdef double record = 0
    cdef double place = 0
    cdef double value
    cdef int k
    for k in range(-OWN_REACH, OWN_REACH + 1):
        value = slopes[k] * (1 - k * k / (4.0 * OWN_REACH * OWN_REACH))
        if slopes[k] > slopes[k - 1] and slopes[k] >= slopes[k + 1] and value > record:
            record, place = value, summit(slopes, k)
            rim.strength = slopes[k]
            rim.width = sqrt(squared_width(bend_at(slopes, k) / slopes[k]))
    return place


cdef void find_partner(const float* slopes, int reach, double own, Rim* rim) noexcept nogil:
    """Find the trough that is nearest the peak and most like it."""
    cdef double record = 0
    cdef double place, likeness
    cdef int k
    for k in range(2 - reach, reach - 1):
        if slopes[k] < slopes[k - 1] and slopes[k] <= slopes[k + 1] and rim.radius + k - own > 0.5:
            place = summit(slopes, k) - own
            likeness = min(-slopes[k] / rim.strength, -rim.strength / slopes[k])
            if likeness > PARTNER_STRENGTH and likeness / fabs(place) > record:
                record, rim.partner = likeness / fabs(place), place
    place = max(1.0 - reach, min(own - rim.partner / 2, reach - 2.0))
    k = <int>floor(place)
    rim.flank = (slopes[k] + (place - k) * (slopes[k + 1] - slopes[k])) / rim.strength


cdef Rim view_rim(const Level* level, const Finding* finding, int reach) noexcept nogil:
    """Look this many pixels to each side of the finding, along the rays that confirmed it."""
    cdef Outline outline = rescaled(finding.outline, 1 / level.scale)
    cdef Rim rim = Rim(level, outline.radius, 0, 0, 0, 0)
    cdef double rays = RAYS if finding.strength > NOISY * level.noise else 4 * RAYS
    cdef float profile[2 * MOST_REACH + 1][MOST_RAYS]
    cdef float means[2 * MOST_REACH + 1]
    cdef float slopes[2 * MOST_REACH + 1]
    cdef float count = 0
    cdef double own
    cdef Fan fan
    cdef int ray, k
    open_fan(&fan, rays / (finding.visible * finding.support))
    pixel_kernels.sample_profiles(&level.plane, &outline, reach, &fan, profile[0])
    for ray in range(fan.count):
        fan.weight[ray] = fan.visible[ray] * was_seen(finding, fan.count, ray)
    for k in range(2 * reach + 1):
        for ray in range(fan.count):  # a ray that crosses masked pixels is left out
            fan.weight[ray] = fan.weight[ray] if profile[k][ray] == profile[k][ray] else 0
    count = pixel_kernels.weighted_sum(fan.weight, fan.weight, fan.count)
    if not count:
        return rim
    for k in range(2 * reach + 1):
        means[k] = pixel_kernels.weighted_sum(profile[k], fan.weight, fan.count) / count
    for k in range(1, 2 * reach):
        slopes[k] = finding.polarity * (means[k + 1] - means[k - 1]) / 2
    own = find_own(slopes + reach, &rim)
    rim.radius += own
    if rim.strength:
        find_partner(slopes + reach, reach, own, &rim)
    return rim
