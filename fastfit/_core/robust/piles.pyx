"""Find a pile: many points in one spot, as from a sensor at night or a vehicle at rest.

Every shape through that spot holds them all, and far more tightly than it holds any others. So a
pile can be the majority, and yet say nothing of a shape's direction.
"""

from libc.float cimport DBL_MAX
from libc.math cimport fabs, fmin
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from fastfit._core.base.selection cimport quantile
from fastfit._core.data.points cimport kernels
from fastfit._core.robust.evidence cimport FLANK_REACH, SECTORS
from fastfit._core.robust.pool cimport scored_part, select_band, write_distances
from fastfit._kernels.point_table cimport PADDED

# A pile holds at least this share of the points. A smaller one cannot take over a fit.
cdef double PILE_SHARE = 0.25
# Its flanks hold under this share of what it does. A skewed spread is dense at one end too, but it
# thins out gradually.
cdef double FLANK_SHARE = 1.0 / 3
# The scene ends where this share of the points are nearer to the pile, so strays do not stretch it.
cdef double SCENE_SHARE = 0.96
# The other points' shape must be this many times as slender as the pile's own, and as a blob.
cdef double SLENDERER = 2

cdef enum:
    SAMPLE = 32  # points among which a pile is first sought
    PROBES = 12  # of those, which are tried as its centre
    STRETCHES = 8  # into which the distance from a pile is cut


cdef inline int count_within(const double* values, int count, double limit) noexcept nogil:
    cdef int inside = 0
    cdef int i
    for i in range(count):
        inside += fabs(values[i]) <= limit
    return inside


cdef double spot_radius(const double* distances, int count) noexcept nogil:
    """A spot reaches as far as one sector of a shape that crosses the scene."""
    cdef double ordered[PADDED]
    memcpy(ordered, distances, count * sizeof(double))
    return quantile(ordered, count, SCENE_SHARE) / SECTORS


cdef int find_fullest_spot(const Block* pool, int axes) noexcept nogil:
    """Return the index of a point that may be in a pile, or -1."""
    cdef double columns[3][SAMPLE]
    cdef double distances[SAMPLE]
    cdef Block sample = pool[0]
    cdef double radius = 0
    cdef int fullest = -1
    cdef int most, near, axis, probe, i
    sample.count = min(pool.count, <int>SAMPLE)
    for axis in range(axes):
        for i in range(sample.count):
            columns[axis][i] = pool.values[axis][i * pool.count // sample.count]
        sample.values[axis] = columns[axis]
    most = <int>(0.75 * PILE_SHARE * sample.count)  # a sample may show less than its share
    for probe in range(PROBES):
        i = probe * sample.count // PROBES
        write_distances(&sample, axes, &sample, i, distances)
        radius = radius or spot_radius(distances, sample.count)
        near = count_within(distances, sample.count, radius)
        if near > most:
            most, fullest = near, i * pool.count // sample.count
    return fullest


cdef bint split_at_pile(const Block* pool, int axes, int parameters, Split* split) noexcept nogil:
    """Seek a pile in the first `axes` coordinates, which leaves enough points to fix a shape."""
    cdef int fewest = 4 * parameters
    cdef int centre = find_fullest_spot(pool, axes) if pool.count > fewest else -1
    cdef double distances[PADDED]
    cdef double radius
    cdef int inside
    if centre < 0:
        return False
    write_distances(pool, axes, pool, centre, distances)
    radius = spot_radius(distances, scored_part(pool).count)
    inside = count_within(distances, pool.count, radius)
    if not PILE_SHARE * pool.count <= inside <= pool.count - fewest:
        return False
    if count_within(distances, pool.count, FLANK_REACH * radius) > (1 + FLANK_SHARE) * inside:
        return False
    select_band(pool, distances, radius, True, &split.pile)
    select_band(pool, distances, radius, False, &split.rest)
    split.axes, split.scene = axes, SECTORS * radius
    return True


cdef bint holds_most(const double* residuals, int count, double threshold) noexcept nogil:
    return 2 * count_within(residuals, count, threshold) > count


cdef bint is_spread_out(
    const Split* split, const double* residuals, double threshold
) noexcept nogil:
    """Whether the rest's inliers cover much of the scene, as far clusters and strays do not.

    Most stretches must hold half of an even share. They start at the nearest inliers, or halfway.
    """
    cdef int count = split.rest.block.count
    cdef double distances[PADDED]
    cdef uint8_t inside[PADDED]
    cdef int counts[STRETCHES]
    cdef int covered = 0
    cdef int total = 0
    cdef double nearest, place
    cdef int i
    write_distances(&split.rest.block, split.axes, &split.pile.block, 0, distances)
    kernels.flag(residuals, count, threshold, inside)
    count = kernels.compact(distances, inside, count, distances)
    nearest = min(quantile(distances, count, 1 - SCENE_SHARE), split.scene / 2)
    memset(counts, 0, sizeof(counts))
    for i in range(count):
        place = STRETCHES * (distances[i] - nearest) / (split.scene - nearest)
        if 0 <= place < STRETCHES:
            counts[<int>place] += 1
            total += 1
    for i in range(STRETCHES):
        covered += 2 * STRETCHES * counts[i] > total
    return 2 * covered > STRETCHES


cdef double slenderness(const double* along, double* residuals, int count) noexcept nogil:
    """Return how far half of the points spread along a shape, over how far across it.

    That is one for a round blob. For a regression, `along` is y. The residuals are overwritten.
    """
    cdef double ordered[PADDED]
    cdef double length
    cdef int i
    memcpy(ordered, along, count * sizeof(double))
    length = quantile(ordered, count, 0.75) - quantile(ordered, count, 0.25)
    for i in range(count):
        residuals[i] = fmin(fabs(residuals[i]), DBL_MAX)
    return length / (2 * quantile(residuals, count, 0.5)) if length else 0


cdef bint beats_pile(double of_rest, double of_pile) noexcept nogil:
    """Compare two slendernesses. What looks like a pile may be the shape itself, among strays."""
    return of_rest > SLENDERER * max(of_pile, 1.0)
