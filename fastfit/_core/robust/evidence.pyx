"""Weigh the evidence that a band around a model holds a shape, and test it against chance.

A sector with k points in the band, where chance would put m, earns k ln(k / m) - (k - m). Its
credit grows only as the logarithm of that, so a shape must be present along its length: no
cluster, wall or crowded tail can outweigh a whole ring.
"""

from libc.math cimport INFINITY, expm1, fabs, log, log1p
from libc.string cimport memset

from fastfit._core.base.selection cimport quantile

# A sector's gain counts in full up to about this, which a point or two can earn, and only
# logarithmically beyond.
cdef double KNEE = 2
# A band must be this many times as crowded as chance. A Gaussian cloud's middle reaches 1.4.
cdef double CONTRAST = 2
# Wide bands overlap, so few are distinct. For each parameter there are about this many, divided by
# the share of the scene that one covers.
cdef double BANDS_ACROSS = 4

cdef enum:
    TABULATED = 1025  # logarithms of counts
    BATCH = 256

cdef double LOGS[TABULATED]
cdef int index
for index in range(1, TABULATED):
    LOGS[index] = log(index)


cdef inline double log_of(int count) noexcept nogil:
    return LOGS[count] if count < TABULATED else log(count)


cdef double chance_gain(double inside, double count, double share) noexcept nogil:
    """Return Chernoff's bound on -log P(at least `inside` of `count`, each with that chance)."""
    cdef double outside = count - inside
    cdef double gain
    if inside <= count * share:
        return 0
    gain = inside * log(inside / (count * share))
    return gain + outside * log(outside / (count * (1 - share))) if outside > 0 else gain


cdef double even_gain(double gain) noexcept nogil:
    """Return the most that a gain can count for, which is when all sectors share it evenly."""
    return SECTORS * KNEE * log1p(gain / (SECTORS * KNEE))


cdef double gain_behind(double bounded, double sectors) noexcept nogil:
    """Return the least gain that can count for `bounded`, if so many sectors share it."""
    return sectors * KNEE * expm1(bounded / (sectors * KNEE))


cdef double bounded_sum(const double* credits, double knee) noexcept nogil:
    """Sum knee ln(1 + credit / knee) over the sectors."""
    cdef double per_knee = 1 / knee
    cdef double product = 1
    cdef int i
    for i in range(SECTORS):
        product *= 1 + credits[i] * per_knee
    return knee * log(product)


cdef void tally_band(
    const double* residuals, const double* places, int count, double width, double sector_length,
    Tally* tally,
) noexcept nogil:
    """Count the points within the half-width `width` of a model, and those in its flanks."""
    cdef double per_length = 1 / sector_length
    cdef int* counts = <int*>tally  # inside, below and above, end to end
    cdef int near[BATCH]
    cdef int start = 0
    cdef int found, side, i
    memset(tally, 0, sizeof(Tally))
    while start < count:  # listing the near points first spares a branch that cannot be predicted
        found = 0
        for i in range(start, min(start + BATCH, count)):
            near[found] = i
            found += fabs(residuals[i]) <= FLANK_REACH * width
        for i in range(found):
            side = (residuals[near[i]] < -width) + 2 * (residuals[near[i]] > width)
            counts[side * SECTORS + sector_of(places[near[i]] * per_length)] += 1
        start += BATCH


cdef Evidence weigh(
    const Tally* tally, int count, int fitted, double uniform, double uniform_sector,
    int codimension,
) noexcept nogil:
    """Weigh a band among `count` points, of which the model was free to meet `fitted`.

    An even scatter over the scene would put `uniform` points in the band, and `uniform_sector` in
    one sector. Chance is the most of that, the band's fuller flank, and each sector's own flanks.
    """
    cdef double per_flank = 1.0 / ((FLANK_REACH if codimension == 1 else FLANK_REACH**2) - 1)
    cdef double log_per_flank = log(per_flank)
    cdef double credits[SECTORS]
    cdef double inside = 0
    cdef double below = 0
    cdef double above = 0
    cdef int occupied = 0
    cdef int fullest = 0
    cdef double expected, least, log_least, pooled, chance, log_ratio, most, say
    cdef int flanks, i
    for i in range(SECTORS):
        credits[occupied] = tally.below[i] + tally.above[i]
        occupied += tally.inside[i] > 0
        fullest = max(fullest, tally.below[i] + tally.above[i])
    most = CROWDED
    if fullest > most:  # or else no sector is a crowd, whatever the median is
        most *= quantile(credits, occupied, 0.5) + 1
    for i in range(SECTORS):  # a crowd beside one sector says little of the others
        say = most / max(<double>(tally.below[i] + tally.above[i]), most)
        inside += say * tally.inside[i]
        below += say * tally.below[i]
        above += say * tally.above[i]
    expected = per_flank * (2 * max(below, above) if codimension == 1 else below + above)
    least = max(uniform_sector, expected / SECTORS)
    expected = max(expected, uniform)
    pooled = chance_gain(inside - fitted, count - fitted, expected / count)
    if not (pooled > 0 and inside >= CONTRAST * expected):
        return Evidence(0, inside, expected)
    log_least = log(least)
    for i in range(SECTORS):
        flanks = tally.below[i] + tally.above[i]
        chance = max(flanks * per_flank, least)
        log_ratio = log_of(tally.inside[i]) - (
            log_of(flanks) + log_per_flank if chance > least else log_least
        )
        credits[i] = (tally.inside[i] > chance) * (tally.inside[i] * (log_ratio - 1) + chance)
    # Sectors that are full by luck add up, so the band as a whole must bear them out.
    return Evidence(min(bounded_sum(credits, KNEE), even_gain(pooled)), inside, expected)


cdef double log_nfa(double inside, double count, double expected, int fitted) noexcept nogil:
    """Return the logarithm of the number of false alarms: bands so full that chance would give."""
    cdef double share = expected / count
    cdef double samples = 1
    cdef int i
    if not inside - fitted >= CONTRAST * (count - fitted) * share:
        return INFINITY
    for i in range(fitted):
        samples *= (count - i) / (i + 1)
    return min(log(samples), fitted * log(BANDS_ACROSS / share)) - chance_gain(
        inside - fitted, count - fitted, share
    )
