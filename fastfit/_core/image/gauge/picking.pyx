"""Choose among the edges that each caliper crosses: one, or the two sides of a bar."""

from libc.math cimport INFINITY, fabsf

from fastfit._core.base.selection cimport quantile
from fastfit._core.image.gauge.peaks cimport Peak

# The share of its strength that an edge loses at the far end of the search, so that of two like
# edges the nearer wins.
cdef float DISTANCE_DISCOUNT = 0.25
# An edge inside a bar of unknown width may have this share of the slope of its weaker side. A
# stronger one means that the pair spans more than one bar.
cdef float INNER_SHARE = 0.5


cdef inline float strength(const Peak* peak, int sign) noexcept nogil:
    return peak.is_sought * (sign * peak.slope if sign else fabsf(peak.slope))


cdef float usual_slope(const Peaks* peaks, int count, int sign, double* scratch) noexcept nogil:
    """Return the median of the calipers' strongest slopes, among those that have an edge."""
    cdef const Peak* listed = <const Peak*>peaks.all.items
    cdef int known = 0
    cdef int i, k
    for i in range(count):
        scratch[known] = 0
        for k in range(peaks.starts[i], peaks.starts[i + 1]):
            scratch[known] = max(scratch[known], strength(&listed[k], sign))
        known += scratch[known] > 0
    return quantile(scratch, known, 0.5)


cdef inline float merit(Choice choice, float slope, float place, float distance) noexcept nogil:
    if choice.pick == STRONGEST:
        return slope * (1 - DISTANCE_DISCOUNT * min(distance / choice.search, 1))
    return -place if choice.pick == FIRST else place if choice.pick == LAST else -distance


cdef float pick_each(
    const Peaks* peaks, const Station* stations, int count, Choice choice, float weakest, int* out
) noexcept nogil:
    """Return the sum of the merits."""
    cdef const Peak* listed = <const Peak*>peaks.all.items
    cdef float summed = 0
    cdef float best, slope, score
    cdef int i, k
    for i in range(count):
        out[i], best = -1, -INFINITY
        for k in range(peaks.starts[i], peaks.starts[i + 1]):
            slope = strength(&listed[k], choice.sign)
            score = merit(choice, slope, listed[k].step, fabsf(listed[k].step - stations[i].home))
            if slope > weakest and score > best:
                out[i], best = k, score
        summed += max(best, 0)
    return summed


cdef void pick_edges(
    const Peaks* peaks, const Station* stations, int count, Choice choice, float weakest, int* out
) noexcept nogil:
    """Give each caliper's peak, or -1."""
    cdef float dark
    if choice.pick == STRONGEST and not choice.sign:  # all alike, or a ring's two sides would mix
        choice.sign = -1
        dark = pick_each(peaks, stations, count, choice, weakest, out)
        choice.sign = 1
        if pick_each(peaks, stations, count, choice, weakest, out) >= dark:
            return
        choice.sign = -1
    pick_each(peaks, stations, count, choice, weakest, out)


cdef inline float pair_merit(Choice choice, float slope, int first, int second) noexcept nogil:
    cdef float distance = max(first, -second, 0)  # none, if the bar holds the caliper's middle
    if choice.extension and distance:
        return -INFINITY
    if choice.width:
        distance = max(fabsf(first + choice.width / 2), fabsf(second - choice.width / 2))
        if distance > choice.search + 0.5:
            return -INFINITY
    elif choice.pick == STRONGEST:  # every bar and gap of a comb is as strong
        return slope / (1 + distance)
    return merit(choice, slope, first + second, distance)


cdef void pick_pairs(
    const Peaks* peaks, int count, Choice choice, float weakest, int* firsts, int* seconds
) noexcept nogil:
    """Give each caliper's two peaks of opposite sign, or -1."""
    cdef const Peak* listed = <const Peak*>peaks.all.items
    cdef float best, slope, inner, score
    cdef int i, first, second, sign
    for i in range(count):
        firsts[i], seconds[i], best = -1, -1, -INFINITY
        for first in range(peaks.starts[i], peaks.starts[i + 1]):
            sign, inner = choice.sign or (1 if listed[first].slope < 0 else -1), 0
            for second in range(first + 1, peaks.starts[i + 1]):
                slope = min(-sign * listed[first].slope, sign * listed[second].slope)
                score = pair_merit(choice, slope, listed[first].step, listed[second].step)
                if slope > weakest and score > best and (
                    choice.width or inner < INNER_SHARE * slope
                ):
                    firsts[i], seconds[i], best = first, second, score
                inner = max(inner, fabsf(listed[second].slope))
                if not choice.width and inner >= INNER_SHARE * -sign * listed[first].slope:
                    break  # every farther pair would span this edge
