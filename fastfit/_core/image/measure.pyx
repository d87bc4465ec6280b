"""Measure a confirmed circle below a pixel, on the level that suits its edge."""

from libc.math cimport M_PI, fabs, sqrt

from fastfit._core.base.types cimport Options, Points, default_options
from fastfit._core.data.points cimport plain_column, start_points
from fastfit._core.image.fans cimport open_fan, squared_width, step_outline, total_weight
from fastfit._core.image.findings cimport mean_radius, ovality, place_at, rescaled
from fastfit._core.image.profiles cimport Rim, view_rim, was_seen
from fastfit._core.image.source cimport pixel_kernels
from fastfit._core.shapes.circle.fit cimport fit_circle
from fastfit._kernels.pixel_table cimport (
    MOST_RAYS,
    MOST_REACH,
    PRODUCTS,
    TERMS,
    Fan,
    Gate,
    Outline,
    Sums,
)
from fastfit._kernels.point_table cimport PLANE, WEIGHTED, X, Y

# Closer rays would see the same smoothed pixels again.
cdef double RAY_SPACING = 1.5
cdef double FEWEST_RAYS = 32
# The variance that smoothing and interpolation give every level, in its pixels.
cdef double SMOOTHING = 1.2
# The peak of a wider edge is too flat to place well, and a coarser level does better; but there
# a radius must keep this many pixels.
cdef double WIDEST_EDGE = 2.3
cdef double SMALLEST_RADIUS = 4
# Neighbouring rays are blended until the edge is this many times the noise. A level on which
# that cannot even reach the second figure is too fine.
cdef double WANTED_CONTRAST = 8
cdef double LEAST_CONTRAST = 5
# Blending over more radians than this would hide a shift of the centre.
cdef double WIDEST_BLEND = 0.2
cdef double MOST_BLENDS = 12
# A line of no width still shows two edges, 2.5 to 3 of their widths apart, with flanks of 0.45.
# A ring's sides are its own only if they are farther apart than these, and steeper.
cdef double RESOLVED_PIXELS = 3.6
cdef double RESOLVED_WIDTHS = 3
cdef double RESOLVED_FLANK = 0.35
cdef int RING_REACH = 8
# A hole under this radius is smoothed into a dimple, whose edge may not fit.
cdef double SMALLEST_HOLE = 2.5
# An edge may fade to this share of its mean strength; less far where noise could stand in for it.
cdef float FADED = 0.1
cdef float FADED_IN_NOISE = 0.4
# An edge of the other polarity counts this much, where no ring or noise could explain it.
cdef float REVERSAL = 0.5
# Rays are weighted by Tukey's biweight, out to this many rms residuals within these pixels.
cdef double TUKEY_WIDTH = 5
cdef double LEAST_TOLERANCE = 0.25
cdef double MOST_TOLERANCE = 2
# A parabola places a peak without bias only at a sample, so a larger shift calls for new samples.
cdef double SETTLED = 0.02
cdef int MOST_LOOKS = 3
# The variance that a central difference adds to an edge's width, but not to its pull.
cdef double DIFFERENCING = 1.0 / 3
# The second-order term of that pull: 1.25 in theory, and this with the higher ones folded in.
cdef double PULL_LIMIT = 1.45

cdef enum:
    EDGE_REACH = 4  # two samples beyond the farthest peak


cdef struct Side:
    Outline outline
    Fan fan  # its edge's points


cdef int blends_needed(const Rim* rim, double contrast) noexcept nogil:
    """Noise falls as the root of the length blended, and that grows as the root of the blends."""
    cdef double spacing = max(RAY_SPACING, 2 * M_PI * rim.radius / MOST_RAYS)
    cdef double shortfall = (contrast * rim.level.noise / rim.strength) ** 2
    return <int>max(0.0, min(SMOOTHING * (shortfall ** 2 - 1) / spacing ** 2 + 0.9, 1e3))


cdef inline int blends_allowed(const Rim* rim) noexcept nogil:
    return <int>min(MOST_BLENDS, (WIDEST_BLEND * rim.radius / RAY_SPACING) ** 2)


cdef inline bint is_usable(const Rim* rim, int step) noexcept nogil:
    if not rim.strength or step > 0:
        return rim.strength and rim.radius >= SMALLEST_RADIUS
    return rim.width <= WIDEST_EDGE and blends_needed(rim, LEAST_CONTRAST) <= blends_allowed(rim)


cdef Rim choose_level(const Levels* levels, Finding* finding) noexcept nogil:
    """Move the finding to the finest level on which its edge is neither blurred nor noisy."""
    cdef Rim rim = view_rim(&levels.at[finding.level], finding, RING_REACH)
    cdef int step = 1 if rim.width > WIDEST_EDGE else -1
    cdef Rim other
    while True:
        finding.outline.radius = rim.radius * rim.level.scale  # a thin ring's edges move
        if not 0 <= finding.level + step < levels.count or step > 0 and rim.width <= WIDEST_EDGE:
            break
        other = view_rim(&levels.at[finding.level + step], finding, RING_REACH)
        if not is_usable(&other, step):
            break
        rim = other
        finding.level += step
    if not rim.strength:  # its polarity changes so often that the mean shows nothing
        rim.strength, rim.width = finding.strength, finding.width
    return rim


cdef double distant_partner(const Levels* levels, const Finding* finding) noexcept nogil:
    """Seek the other side of a wide ring on ever coarser levels; return its offset, or 0."""
    cdef Rim rim
    cdef int level
    for level in range(finding.level, levels.count):
        rim = view_rim(&levels.at[level], finding, MOST_REACH)
        if rim.partner or rim.radius < MOST_REACH:
            break
    return rim.partner * rim.level.scale / levels.at[finding.level].scale


cdef inline bint is_resolved(const Rim* rim) noexcept nogil:
    return (
        fabs(rim.partner) > max(RESOLVED_WIDTHS * rim.width, RESOLVED_PIXELS)
        and rim.flank < RESOLVED_FLANK
    )


cdef bint settle_side(
    const Rim* rim, const Finding* finding, float polarity, int blends, Side* side
) noexcept nogil:
    """Fit the side's outline to one edge; return false if there is none."""
    cdef float profile[2 * EDGE_REACH + 1][MOST_RAYS]
    cdef int unknowns = TERMS if ovality(&side.outline) else 3
    cdef Outline moved = side.outline
    cdef Fan* fan = &side.fan
    cdef double inverse[PRODUCTS]
    cdef double shift = 1
    cdef double variance
    cdef int look, k, ray, _
    cdef Sums sums
    cdef Gate gate
    gate.polarity = polarity
    gate.reversal = 0 if rim.partner or blends else REVERSAL
    gate.weakest = (FADED_IN_NOISE if blends else FADED) * rim.strength
    gate.tolerance = MOST_TOLERANCE
    for look in range(MOST_LOOKS):
        if shift > SETTLED:
            side.outline = moved
            pixel_kernels.sample_profiles(&rim.level.plane, &moved, EDGE_REACH, fan, profile[0])
            for k in range(2 * EDGE_REACH + 1):
                for _ in range(blends):
                    pixel_kernels.blend_rays(profile[k], fan.count)
        pixel_kernels.pick_edges(profile[0], EDGE_REACH, &gate, fan)
        for ray in range(0 if blends or finding.support == 1 else fan.count):
            fan.weight[ray] *= was_seen(finding, fan.count, ray)  # noise hides sectors at random
        pixel_kernels.sum_rays(fan, unknowns, &sums)
        moved = side.outline
        variance = step_outline(&sums, unknowns, 1e-3 * total_weight(&sums), &moved, inverse)
        if variance < 0:
            return False
        shift = max(
            fabs(moved.x - side.outline.x),
            fabs(moved.y - side.outline.y),
            fabs(moved.radius - side.outline.radius),
        )
        if look and shift <= SETTLED:
            break
        gate.tolerance = min(
            max(LEAST_TOLERANCE, TUKEY_WIDTH * sqrt(variance) + 2 * shift), MOST_TOLERANCE
        )
    return True


cdef double blur_pull(const Side* side) noexcept nogil:
    """Return how far blur has drawn the gradient's peak in: its variance over twice the radius."""
    cdef const Fan* fan = &side.fan
    cdef double radius = side.outline.radius
    cdef double variance = squared_width(
        pixel_kernels.weighted_sum(fan.sharpness, fan.weight, fan.count)
        / pixel_kernels.weighted_sum(fan.visible, fan.weight, fan.count)
    ) - DIFFERENCING
    return variance / (2 * radius) / (1 + PULL_LIMIT * variance / (radius * radius))


cdef bint move_to_middle(
    const Rim* rim, const Finding* finding, int blends, Side* own
) noexcept nogil:
    """Average the side with its partner, ray by ray; return false if that cannot be fitted."""
    cdef Side other
    cdef int ray
    other.outline = own.outline
    other.outline.radius += rim.partner
    open_fan(&other.fan, own.fan.count)
    if other.outline.radius > 1 and settle_side(rim, finding, -finding.polarity, blends, &other):
        for ray in range(own.fan.count):
            own.fan.offset[ray] = (own.fan.offset[ray] + other.fan.offset[ray]) / 2
            own.fan.weight[ray] = min(own.fan.weight[ray], other.fan.weight[ray])
        own.outline.x = (own.outline.x + other.outline.x) / 2
        own.outline.y = (own.outline.y + other.outline.y) / 2
    elif other.outline.radius > SMALLEST_HOLE:
        return False
    own.outline.radius = (own.outline.radius + other.outline.radius) / 2
    return True


cdef int fit_side(
    const Side* side, double pull, double scale, int blends, Fit* fit
) except -1 nogil:
    """Fit a circle to the side's points, with its ovality taken out of them."""
    cdef const Fan* fan = &side.fan
    cdef double radius = mean_radius(&side.outline) + pull
    cdef double spacing = 2 * M_PI * radius / fan.count
    cdef double values[PLANE + 1][MOST_RAYS]
    cdef double distance, shared
    cdef Options options
    cdef Points points
    cdef int ray, column, status
    default_options(&options)
    start_points(&points, PLANE, WEIGHTED, 0)
    for column in range(PLANE + 1):
        points.values[column] = plain_column(values[column])
    for ray in range(fan.count):
        if fan.weight[ray] > 0:
            distance = radius + fan.offset[ray]
            values[X][points.count] = (side.outline.x + distance * fan.cos[ray]) * scale
            values[Y][points.count] = (side.outline.y + distance * fan.sin[ray]) * scale
            values[PLANE][points.count] = fan.weight[ray]
            points.count += 1
    if points.count <= TERMS:
        return 1
    status = fit_circle(&points, &options, fit)
    # Smoothing by a Gaussian of width s makes rays share their noise over 2 s sqrt(pi).
    shared = max(1.0, 2 * sqrt(M_PI * (SMOOTHING / spacing ** 2 + blends)))
    fit.variance *= (points.count - 3) / max(points.count / shared - 3, 2.0)
    return status


cdef int measure(const Levels* levels, bint whole_ring, Finding* finding, Fit* fit) except -1 nogil:
    """Fit the finding's edge, and move the finding there; return nonzero if that fails.

    The middle of a ring is fitted instead if its two sides cannot be told apart, or if
    `whole_ring` asks for it.
    """
    cdef Rim rim = choose_level(levels, finding)
    cdef int blends = min(blends_needed(&rim, WANTED_CONTRAST), blends_allowed(&rim))
    cdef double pull
    cdef Side side
    if whole_ring:
        rim.partner = rim.partner or distant_partner(levels, finding)
    elif is_resolved(&rim):
        rim.partner = 0
    side.outline = rescaled(finding.outline, 1 / rim.level.scale)
    open_fan(&side.fan, max(FEWEST_RAYS, 2 * M_PI * rim.radius / RAY_SPACING))
    if not settle_side(&rim, finding, finding.polarity, blends, &side):
        return 1
    pull = blur_pull(&side)
    if rim.partner and move_to_middle(&rim, finding, blends, &side):
        finding.polarity = 0
    if fit_side(&side, pull, rim.level.scale, blends, fit):
        return 1
    finding.misfit = sqrt(fit.squares / fit.weight)
    finding.blur = rim.width * rim.level.scale
    fit.squares += fit.weight * (ovality(&side.outline) * fit.model.level) ** 2 / 2
    place_at(&finding.outline, &fit.model)
    return 0
