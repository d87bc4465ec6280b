"""Measure a finding below a pixel: settle calipers on its edge, and fit their points."""

from libc.math cimport M_PI, sqrt

from fastfit._core.base.types cimport Options, Points, default_options
from fastfit._core.data.points cimport plain_column, start_points
from fastfit._core.image.edges.calipers cimport CALIPER_SPACING, SMOOTHING, squared_width
from fastfit._core.image.measure.findings cimport Side, was_seen
from fastfit._core.image.measure.outlines cimport (
    ROUND,
    curvature_at,
    largest_change,
    midway,
    ovality,
    rescaled,
)
from fastfit._core.image.measure.profiles cimport blends_for, contrast_of
from fastfit._core.image.measure.rims cimport open_rim, stand_rim, step_outline
from fastfit._core.image.pixels.pyramid cimport Level
from fastfit._core.image.pixels.source cimport pixel_kernels
from fastfit._kernels.pixel_table cimport (
    MOST_CALIPERS,
    PACK,
    PRODUCTS,
    TERMS,
    Calipers,
    Gate,
    Outline,
    Rim,
    Sums,
)
from fastfit._kernels.point_table cimport PLANE, WEIGHTED, X, Y

# An edge may fade to this share of its mean strength; less far where noise could stand in for it.
cdef float FADED = 0.1
cdef float FADED_IN_NOISE = 0.4
# Calipers are weighted by Tukey's biweight, out to this many rms residuals within these pixels.
cdef double TUKEY_WIDTH = 5
cdef double LEAST_TOLERANCE = 0.25
cdef double MOST_TOLERANCE = 2
# A parabola places a peak without bias only at a sample, so a shift calls for new samples if it
# exceeds the residuals by these pixels.
cdef double SETTLED = 0.02
cdef int MOST_LOOKS = 3
# The second-order term of blur's pull: 1.25 in theory, and this with the higher ones folded in.
cdef double PULL_LIMIT = 1.45

cdef enum:
    EDGE_REACH = 4  # two samples beyond the farthest peak


cdef struct Trace:
    # An edge's point on each caliper, in the image's pixels.
    Outline outline
    double x[MOST_CALIPERS]
    double y[MOST_CALIPERS]
    double weight[MOST_CALIPERS]
    double shared  # how many neighbours share their noise


cdef bint settle(
    const Level* level, const Finding* finding, int blends, int unknowns, Outline* outline, Rim* rim
) noexcept nogil:
    """Move the outline and its calipers onto the finding's edge; return false if there is none."""
    cdef float profile[2 * EDGE_REACH + 1][MOST_CALIPERS]
    cdef Calipers* calipers = &rim.calipers
    cdef Outline moved = outline[0]
    # An edge of the other polarity counts half, unless a thin ring or noise could explain it.
    cdef Gate gate = Gate(
        finding.polarity, 0 if blends or finding.partner and not finding.resolved else 0.5,
        (FADED_IN_NOISE if blends else FADED) * finding.strength, 0,
    )
    cdef float tolerance = MOST_TOLERANCE
    cdef double inverse[PRODUCTS]
    cdef bint settled = False
    cdef double variance, shift
    cdef int look, k, i, _
    cdef Sums sums
    for look in range(MOST_LOOKS):
        if not settled:
            outline[0] = moved
            stand_rim(rim, &level.plane, outline, 0)
            pixel_kernels.sample_profiles(
                &level.plane, -EDGE_REACH, 2 * EDGE_REACH + 1, calipers, profile[0]
            )
            for k in range(2 * EDGE_REACH + 1):
                for _ in range(blends):
                    pixel_kernels.blend_around(profile[k], calipers.count)
        for i in range(calipers.count):
            calipers.tolerance[i] = tolerance
        pixel_kernels.pick_edges(profile[0], EDGE_REACH, &gate, calipers)
        for i in range(0 if blends or finding.support == 1 else calipers.count):
            calipers.weight[i] *= was_seen(finding, calipers.count, i)  # noise hides them at random
        pixel_kernels.sum_rim(rim, unknowns, &sums)
        moved = outline[0]
        variance = step_outline(&sums, unknowns, 1e-4 * sums.weight, &moved, inverse)
        if variance < 0:
            return False
        shift = largest_change(&moved, outline)
        settled = shift <= SETTLED + sqrt(variance)
        if look and settled:
            break
        tolerance = min(
            max(LEAST_TOLERANCE, TUKEY_WIDTH * sqrt(variance) + 2 * shift), MOST_TOLERANCE
        )
    return True


cdef inline double blur_variance(const Calipers* calipers) noexcept nogil:
    """A central difference adds 1/3 to the square of an edge's width, but nothing to its pull."""
    return squared_width(
        pixel_kernels.weighted_sum(calipers.sharpness, calipers.weight, calipers.count)
        / pixel_kernels.weighted_sum(calipers.visible, calipers.weight, calipers.count)
    ) - 1.0 / 3


cdef inline double blur_pull(double variance, double curvature) noexcept nogil:
    """Return how far blur has drawn the gradient's peak toward the centre of curvature."""
    return variance * curvature / 2 / (1 + PULL_LIMIT * variance * curvature * curvature)


cdef bint trace_edge(
    const Levels* levels, const Finding* finding, bint as_circle, Rim* rim, Trace* trace
) noexcept nogil:
    """Find the edge's points, less the pull of blur. For a circle, their ovality is taken out."""
    cdef const Level* level = &levels.at[finding.level]
    cdef const Calipers* calipers = &rim.calipers
    cdef Outline outline = rescaled(finding.outline, 1 / level.scale)
    cdef int blends = blends_for(level, finding)
    cdef int unknowns = ROUND if as_circle and not ovality(&outline) else TERMS
    cdef double variance, pull, along, curvature, spacing
    cdef int i
    if not (
        outline.radius - ovality(&outline) > 1
        and settle(level, finding, blends, unknowns, &outline, rim)
    ):
        return False
    variance = blur_variance(calipers)
    pull = blur_pull(variance, 1 / outline.radius)
    for i in range(calipers.count if as_circle else 0):
        along = outline.radius + pull + calipers.offset[i]
        trace.x[i] = level.scale * (outline.x + along * rim.cos[i])
        trace.y[i] = level.scale * (outline.y + along * rim.sin[i])
        trace.weight[i] = calipers.weight[i]
    for i in range(0 if as_circle else calipers.count):
        curvature = curvature_at(&outline, rim.cos[i], rim.sin[i])
        along = blur_pull(variance, curvature) + calipers.offset[i]
        trace.x[i] = level.scale * (along * calipers.normal_x[i] + calipers.x[i] + calipers.left)
        trace.y[i] = level.scale * (along * calipers.normal_y[i] + calipers.y[i] + calipers.top)
        # The pull is only roughly known at a tip that is as sharp as the blur.
        trace.weight[i] = calipers.weight[i] / (1 + (3 * variance * curvature * curvature) ** 2)
    # Smoothing by a Gaussian of width s makes calipers share their noise over 2 s sqrt(pi).
    spacing = 2 * M_PI * outline.radius / calipers.count
    trace.shared = max(1.0, 2 * sqrt(M_PI * (SMOOTHING / spacing ** 2 + blends)))
    outline.radius += pull
    trace.outline = rescaled(outline, level.scale)
    return True


cdef void move_to_middle(Trace* trace, const Trace* other, int count) noexcept nogil:
    cdef int i
    for i in range(count):
        trace.x[i] = (trace.x[i] + other.x[i]) / 2
        trace.y[i] = (trace.y[i] + other.y[i]) / 2
        trace.weight[i] = min(trace.weight[i], other.weight[i])
    trace.outline = midway(&trace.outline, &other.outline)


cdef int fit_trace(const Shape* shape, Trace* trace, int count, Fit* fit) except -1 nogil:
    cdef int kept = 0
    cdef Options options
    cdef Points points
    cdef int i
    for i in range(count):
        trace.x[kept], trace.y[kept], trace.weight[kept] = trace.x[i], trace.y[i], trace.weight[i]
        kept += trace.weight[kept] > 0
    default_options(&options)
    start_points(&points, PLANE, WEIGHTED, kept)
    points.values[X], points.values[Y] = plain_column(trace.x), plain_column(trace.y)
    points.values[PLANE] = plain_column(trace.weight)
    if kept <= TERMS:
        return 1
    if shape.fit(&points, &options, fit):
        return 1
    fit.variance *= (kept - shape.parameters) / max(kept / trace.shared - shape.parameters, 2.0)
    return 0


cdef int measure(
    const Levels* levels, const Shape* shape, Finding* finding, const Finding* other_side, Fit* fit
) except -1 nogil:
    """Fit the shape to the finding's edge, and move the finding there; return nonzero on failure.

    Given the other side of its ring, the middle is fitted instead, if that side has an edge.
    """
    cdef bint as_circle = shape.parameters == ROUND
    cdef double radius = finding.outline.radius / levels.at[finding.level].scale
    cdef Trace trace, other
    cdef Rim rim
    open_rim(&rim, max(2.0 * PACK, 2 * M_PI * radius / CALIPER_SPACING))
    if not trace_edge(levels, finding, as_circle, &rim, &trace):
        return 1
    if other_side != NULL and trace_edge(levels, other_side, as_circle, &rim, &other):
        finding.side = Side.MIDDLE
        finding.partner = (other.outline.radius - trace.outline.radius) / (
            levels.at[finding.level].scale
        )
        move_to_middle(&trace, &other, rim.calipers.count)
    if fit_trace(shape, &trace, rim.calipers.count, fit):
        return 1
    finding.outline = trace.outline
    finding.support = min(finding.support, fit.n / (finding.visible * rim.calipers.count))
    finding.misfit = sqrt(fit.squares / fit.weight)
    finding.contrast = contrast_of(&levels.at[finding.level], finding)
    if as_circle:
        fit.squares += fit.weight * ovality(&trace.outline) ** 2 / 2
    return 0
