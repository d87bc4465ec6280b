"""Average a finding's calipers into one profile, which shows its edge and any ring."""

from libc.math cimport M_PI, fabs, floor, sqrt

from fastfit._core.image.edges.calipers cimport CALIPER_SPACING, SMOOTHING, squared_width
from fastfit._core.image.measure.findings cimport Side, coverage, was_seen
from fastfit._core.image.measure.outlines cimport rescaled
from fastfit._core.image.measure.rims cimport open_rim, stand_rim
from fastfit._core.image.pixels.source cimport pixel_kernels
from fastfit._kernels.pixel_table cimport MOST_CALIPERS, MOST_REACH, Outline, Plane, Rim

# So many calipers are averaged, or four times as many if the edge is under this many times the
# noise.
cdef double CALIPERS = 16
cdef double NOISY = 10
# In pixels to either side: where the finding's own edge is sought, and where a ring's other side
# is.
cdef int OWN_REACH = 2
cdef int RING_REACH = 8
# The two sides of a ring are within this factor in strength. A sharpening halo is weaker.
cdef double PARTNER_STRENGTH = 0.5
# Even a line of no width shows two edges, 2.5 to 3 edge widths apart, with 0.45 of their slope left
# half that distance outside them. So a ring's sides are measured separately only if they are
# farther apart than this many pixels and edge widths, and have less than this share of their slope
# left there.
cdef double RESOLVED_PIXELS = 3.6
cdef double RESOLVED_WIDTHS = 3
cdef double RESOLVED_FLANK = 0.35
# The peak of an edge that is wider than this many pixels is too flat to place well. It is measured
# on a coarser level, as long as its radius there is this many pixels.
cdef double WIDEST_EDGE = 2.3
cdef double SMALLEST_RADIUS = 4
# Neighbouring calipers are blended until the edge is this many times the noise. If blending cannot
# reach even the second number, a coarser level is used.
cdef double WANTED_CONTRAST = 8
cdef double LEAST_CONTRAST = 5
# Blending over more radians than this would hide a shift of the centre.
cdef double WIDEST_BLEND = 0.2
cdef double MOST_BLENDS = 12
# A drawn line has the same ground on both sides, to within this share of its own contrast.
cdef double SAME_GROUND = 0.15


cdef struct Profile:
    # In the pixels of its level.
    const Level* level
    double radius  # of the finding's own edge
    double strength, width  # of that edge; the strength is 0 if it is not there
    double partner  # how far outside it lies the other side of its ring; 0 if there is none
    double flank  # its slope half the ring's width beyond it, over its strength


cdef inline double bend_at(const float* slopes, int k) noexcept nogil:
    return 2 * slopes[k] - slopes[k - 1] - slopes[k + 1]


cdef inline double summit(const float* slopes, int k) noexcept nogil:
    return k + (slopes[k + 1] - slopes[k - 1]) / (2 * bend_at(slopes, k))


cdef double find_own(const float* slopes, Profile* profile) noexcept nogil:
    """Describe the peak of the slopes near their middle, and return its place."""
    cdef double record = 0
    cdef double place = 0
    cdef double value
    cdef int k
    for k in range(-OWN_REACH, OWN_REACH + 1):
        value = slopes[k] * (1 - k * k / (4.0 * OWN_REACH * OWN_REACH))
        if slopes[k] > slopes[k - 1] and slopes[k] >= slopes[k + 1] and value > record:
            record, place = value, summit(slopes, k)
            profile.strength = slopes[k]
            profile.width = sqrt(squared_width(bend_at(slopes, k) / slopes[k]))
    return place


cdef void find_partner(const float* slopes, int reach, double own, Profile* profile) noexcept nogil:
    """Find the trough that is nearest the peak and most like it."""
    cdef double record = 0
    cdef double place, likeness
    cdef int k
    for k in range(2 - reach, reach - 1):
        if slopes[k - 1] > slopes[k] <= slopes[k + 1] and profile.radius + k - own > 0.5:
            place = summit(slopes, k) - own
            likeness = min(-slopes[k] / profile.strength, -profile.strength / slopes[k])
            if likeness > PARTNER_STRENGTH and likeness / fabs(place) > record:
                record, profile.partner = likeness / fabs(place), place
    place = max(1.0 - reach, min(own - profile.partner / 2, reach - 2.0))
    k = <int>floor(place)
    profile.flank = (slopes[k] + (place - k) * (slopes[k + 1] - slopes[k])) / profile.strength


cdef bint average_steps(
    const Plane* plane, const Outline* outline, const Finding* finding, double calipers, int start,
    int steps, float* means,
) noexcept nogil:
    """Average the calipers that saw the finding, at each step; return false if none is left."""
    cdef float samples[2 * MOST_REACH + 1][MOST_CALIPERS]
    cdef float count
    cdef Rim rim
    cdef float* weight = rim.calipers.weight
    cdef int i, k
    open_rim(&rim, calipers / coverage(finding))
    stand_rim(&rim, plane, outline, 0)
    pixel_kernels.sample_profiles(plane, start, steps, &rim.calipers, samples[0])
    for i in range(rim.calipers.count):
        weight[i] = rim.calipers.visible[i] * was_seen(finding, rim.calipers.count, i)
    for k in range(steps):
        for i in range(rim.calipers.count):  # one that crosses masked pixels is left out
            weight[i] = weight[i] if samples[k][i] == samples[k][i] else 0
    count = pixel_kernels.weighted_sum(weight, weight, rim.calipers.count)
    for k in range(steps):
        means[k] = pixel_kernels.weighted_sum(samples[k], weight, rim.calipers.count) / count
    return count > 0


cdef Profile view_profile(const Level* level, const Finding* finding, int reach) noexcept nogil:
    """Look this many pixels to each side of the finding."""
    cdef Outline outline = rescaled(finding.outline, 1 / level.scale)
    cdef Profile profile = Profile(level, outline.radius, 0, 0, 0, 0)
    cdef double calipers = CALIPERS if finding.strength > NOISY * level.noise else 4 * CALIPERS
    cdef float means[2 * MOST_REACH + 1]
    cdef float slopes[2 * MOST_REACH + 1]
    cdef double own
    cdef int k
    if not average_steps(&level.plane, &outline, finding, calipers, -reach, 2 * reach + 1, means):
        return profile
    for k in range(1, 2 * reach):
        slopes[k] = finding.polarity * (means[k + 1] - means[k - 1]) / 2
    own = find_own(slopes + reach, &profile)
    profile.radius += own
    if profile.strength:
        find_partner(slopes + reach, reach, own, &profile)
    return profile


cdef int blends_needed(double radius, double signal, double wanted) noexcept nogil:
    """Noise falls as the root of the length blended, and that grows as the root of the blends."""
    cdef double spacing = max(CALIPER_SPACING, 2 * M_PI * radius / MOST_CALIPERS)
    cdef double shortfall = (wanted / signal) ** 2
    return <int>max(0.0, min(SMOOTHING * (shortfall ** 2 - 1) / spacing ** 2 + 0.9, 1e3))


cdef inline int blends_allowed(double radius) noexcept nogil:
    return <int>min(MOST_BLENDS, (WIDEST_BLEND * radius / CALIPER_SPACING) ** 2)


cdef int blends_for(const Level* level, const Finding* finding) noexcept nogil:
    """Return how many times to blend neighbouring calipers, so that the edge clears the noise."""
    cdef double radius = finding.outline.radius / level.scale
    return min(
        blends_needed(radius, finding.strength / level.noise, WANTED_CONTRAST),
        blends_allowed(radius),
    )


cdef inline bint is_usable(const Profile* profile, int step) noexcept nogil:
    if not profile.strength or step > 0:
        return profile.strength and profile.radius >= SMALLEST_RADIUS
    return profile.width <= WIDEST_EDGE and blends_allowed(profile.radius) >= blends_needed(
        profile.radius, profile.strength / profile.level.noise, LEAST_CONTRAST
    )


cdef void study_edge(const Levels* levels, Finding* finding) noexcept nogil:
    """Move to the finest level on which the edge is neither blurred nor noisy, and describe it."""
    cdef Profile profile = view_profile(&levels.at[finding.level], finding, RING_REACH)
    cdef int step = 1 if profile.width > WIDEST_EDGE else -1
    cdef Profile other
    while True:
        finding.outline.radius = profile.radius * profile.level.scale  # a thin ring's edges move
        if not 0 <= finding.level + step < levels.count or (
            profile.width <= WIDEST_EDGE if step > 0 else finding.ragged
        ):
            break
        other = view_profile(&levels.at[finding.level + step], finding, RING_REACH)
        if not is_usable(&other, step) or step > 0 and not other.partner and (
            fabs(2 * other.radius - profile.radius) > 0.5 + 3 / profile.radius  # two edges merged
        ):
            break
        profile = other
        finding.level += step
    if profile.strength:  # or else its polarity changes so often that the mean shows nothing
        finding.strength, finding.width = profile.strength, profile.width
    finding.blur = finding.width * profile.level.scale
    finding.partner = profile.partner
    finding.resolved = profile.flank < RESOLVED_FLANK and fabs(profile.partner) > max(
        RESOLVED_WIDTHS * profile.width, RESOLVED_PIXELS
    )


cdef double distant_partner(const Levels* levels, const Finding* finding) noexcept nogil:
    """Seek the other side of a wide ring on ever coarser levels; return its offset, or 0."""
    cdef Profile profile
    cdef int level
    for level in range(finding.level, levels.count):
        profile = view_profile(&levels.at[level], finding, MOST_REACH)
        if profile.partner or profile.radius < MOST_REACH:
            break
    return profile.partner * profile.level.scale / levels.at[finding.level].scale


cdef float contrast_of(const Level* level, const Finding* finding) noexcept nogil:
    """Return the brightness inside a measured edge, or on a ring's middle, less that around it."""
    cdef Outline outline = rescaled(finding.outline, 1 / level.scale)
    cdef Plane plane = level.plane
    cdef double clear = 3 * finding.width  # of the edge's blur
    cdef double half = fabs(finding.partner) / 2
    cdef double places[3]  # inside, and two outside
    cdef float means[3]
    cdef int k
    if level.brightness != NULL:
        plane.pixels = <float*>level.brightness
    if finding.side == Side.MIDDLE:
        places[:] = [0, half + clear, -half - clear]
    else:
        places[0] = -min(clear, half) if finding.partner < 0 else -clear
        places[1] = min(clear, half) if finding.partner > 0 else clear
    for k in range(3 if finding.side == Side.MIDDLE else 2):
        if not average_steps(
            &plane, &outline, finding, CALIPERS, <int>floor(places[k] + 0.5), 1, &means[k]
        ):
            return -finding.polarity * finding.strength * finding.width * sqrt(2 * M_PI)
    return means[0] - ((means[1] + means[2]) / 2 if finding.side == Side.MIDDLE else means[1])


cdef bint is_stroke(const Level* level, const Finding* finding) noexcept nogil:
    """Return whether a thin ring has the same ground on both sides, caliper by caliper."""
    cdef Outline outline = rescaled(finding.outline, 1 / level.scale)
    cdef int clear = <int>(fabs(finding.partner) / 2 + finding.width + 1)
    cdef float samples[3][MOST_CALIPERS]
    cdef double depth = 0, mismatch = 0, ground
    cdef Rim rim
    cdef int i
    outline.radius += finding.partner / 2
    open_rim(&rim, CALIPERS / coverage(finding))
    stand_rim(&rim, &level.plane, &outline, 0)
    for i in range(3):
        pixel_kernels.sample_profiles(&level.plane, (i - 1) * clear, 1, &rim.calipers, samples[i])
    for i in range(rim.calipers.count):
        ground = (samples[0][i] + samples[2][i]) / 2
        if was_seen(finding, rim.calipers.count, i) and rim.calipers.visible[i] and (
            ground == ground
        ):
            depth += fabs(samples[1][i] - ground)
            mismatch += fabs(samples[0][i] - samples[2][i]) - 2 * level.noise
    return mismatch < SAME_GROUND * depth
