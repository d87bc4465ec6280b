"""Complete a pattern of thin rings about one centre, such as a powder's diffraction rings.

A grainy ring has no chain long enough to seed it, but it stands out in the mean about that centre.
"""

from libc.math cimport fabs, hypot

from fastfit._core.base.lists cimport append
from fastfit._core.image.detect.follow cimport confirm_seed
from fastfit._core.image.detect.seeds cimport Seed
from fastfit._core.image.measure.findings cimport Finding, Side
from fastfit._core.image.measure.outlines cimport rescaled
from fastfit._core.image.measure.profiles cimport average_steps
from fastfit._core.image.pixels.pyramid cimport Level
from fastfit._kernels.pixel_table cimport MOST_CALIPERS, Outline

# Once smoothed, a thin line's edges lie this many pixels from its middle.
cdef double HALF_LINE = 1.3
# Grains merge into a line within this many levels.
cdef int LEVELS_TRIED = 4


cdef const Finding* find_hub(const List* findings, int first_fit) noexcept nogil:
    """Return the best thin ring, if another has the same centre to within its blur."""
    cdef const Finding* hub = NULL
    cdef const Finding* ring
    cdef int sweep
    cdef Py_ssize_t i
    for sweep in range(2):
        for i in range(findings.count):
            ring = <const Finding*>findings.items + i
            if ring.side != Side.MIDDLE or ring.fit < first_fit or ring == hub or (
                fabs(ring.partner) > 4 * HALF_LINE
            ):
                continue
            if sweep == 0 and (hub == NULL or ring.score > hub.score):
                hub = ring
            elif sweep == 1 and 2 * hub.blur > hypot(
                ring.outline.x - hub.outline.x, ring.outline.y - hub.outline.y
            ):
                return hub
    return NULL


cdef inline Outline with_radius(Outline outline, double radius) noexcept nogil:
    cdef Outline scaled = rescaled(outline, radius / outline.radius)
    scaled.x, scaled.y = outline.x, outline.y
    return scaled


cdef int try_ring(
    const Levels* levels, Outline middle, float polarity, List* findings
) except -1 nogil:
    cdef Finding finding
    cdef Seed seed
    cdef int level
    seed.polarity, seed.strength, seed.count, seed.error = polarity, 0, 0, HALF_LINE / 2
    for level in range(min(LEVELS_TRIED, levels.count)):
        seed.outline = rescaled(middle, 1 / levels.at[level].scale)
        seed.outline.radius += HALF_LINE
        seed.length = seed.outline.radius / 4  # as for a short arc, which gets many calipers
        if confirm_seed(levels, level, &seed, &finding):
            (<Finding*>append(findings, sizeof(Finding)))[0] = finding
    return 0


cdef int seek_concentric(const Levels* levels, List* findings, int first_fit) except -1 nogil:
    """Append candidates for the other rings of a pattern that the findings from this fit on show.

    Return whether there are any.
    """
    cdef const Finding* found = find_hub(findings, first_fit)
    cdef const Level* level = &levels.at[min(1, levels.count - 1)]
    cdef Py_ssize_t before = findings.count
    cdef float means[5]  # at the last five radii
    cdef Outline outline
    cdef Finding hub
    cdef float sign
    cdef int radius
    if found == NULL:
        return False
    hub = found[0]
    hub.seen, hub.support, hub.visible = ~0ULL, 1, 1
    sign = 1 if hub.polarity * hub.partner > 0 else -1  # of the line against its ground
    means[:] = [0, 0, 0, 0, 0]
    for radius in range(1, level.plane.width + level.plane.height):
        outline = with_radius(rescaled(hub.outline, 1 / level.scale), radius)
        means[:] = [means[1], means[2], means[3], means[4], 0]
        if not average_steps(&level.plane, &outline, &hub, MOST_CALIPERS, 0, 1, &means[4]) and (
            radius * level.scale > hub.outline.radius
        ):
            break
        means[4] *= sign
        if radius > 5 and means[1] < means[2] >= means[3] and (
            means[2] - (means[0] + means[4]) / 2 > level.weakest
        ):
            try_ring(levels, with_radius(hub.outline, (radius - 2) * level.scale), -sign, findings)
    return findings.count > before
