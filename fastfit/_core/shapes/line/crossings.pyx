"""The slopes of given ranks among all pairs of points, in n log n time and linear memory.

Put the points in order of y - t x. As t grows, two points swap places just when t passes their
slope. So a merge sort from one t to another counts the slopes between them, and can sample them. A
sample brackets each rank more tightly, until the slopes that are left can be listed (Matousek 1991;
Dillencourt, Mount and Netanyahu 1992). Chance decides only how long that takes.
"""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, NAN, fabs, fma, isnan, sqrt
from libc.stdint cimport INT64_MAX
from libc.string cimport memcpy

from fastfit._core.base.lists cimport allocate
from fastfit._core.base.random cimport random_below
from fastfit._core.base.sorting cimport insert_in_order
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.shapes.descriptor cimport rounded_off
from fastfit._kernels.dispatch cimport kernel_table
from fastfit._kernels.point_table cimport WIDEST

series_kernels = (<const SeriesKernels*>kernel_table("series"))[0]

cdef enum:
    SHORT_RUN = 16  # up to this many points, insertion sorts faster than merging
    # A sample holds this many slopes for each point. After two samples, a rank's bracket holds
    # about 4 for each point, and there is room to list twice that.
    SAMPLED = 2
    LISTED = 8
    PROBES = 3 * MOST_RANKS  # of a sample: each rank's likeliest place, and one either side

# A bracket reaches this many standard deviations from a rank's likeliest place in the sample.
cdef double MARGIN = 3
# A pair's computed slope is within this share of its true one.
cdef double ROUNDING = 4 * DBL_EPSILON
# Near the smallest number whose products keep all their digits.
cdef double TINY = 1e-280


cdef struct Wanted:
    const int64_t* ranks
    double* slopes  # NaN until found
    int count


cdef inline bint precedes(const Mark* a, const Mark* b) noexcept nogil:
    if a.high == b.high:
        return a.low < b.low or a.low == b.low and a.x < b.x
    return a.high < b.high


cdef void take_samples(Sweep* sweep, const Mark* mover, const Mark* passed_end) noexcept nogil:
    """Sample the latest crossings: those of `mover` with the marks before `passed_end`."""
    cdef const Mark* other
    while sweep.next_sample < sweep.crossed:
        if sweep.sampled == sweep.room:
            sweep.next_sample = INT64_MAX
            return
        other = passed_end - (sweep.crossed - sweep.next_sample)
        sweep.sample[sweep.sampled] = (mover.y - other.y) / (mover.x - other.x)
        sweep.sampled += 1
        sweep.next_sample += 1
        if sweep.gap > 1:
            sweep.next_sample += random_below(&sweep.random, <Py_ssize_t>(2 * sweep.gap))


cdef void insertion_sort(Sweep* sweep, Mark* marks, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i, place
    cdef Mark mover
    for i in range(1, count):
        mover, place = marks[i], i
        while place and precedes(&mover, &marks[place - 1]):
            marks[place] = marks[place - 1]
            place -= 1
        marks[place] = mover
        sweep.crossed += i - place
        if sweep.next_sample < sweep.crossed:
            take_samples(sweep, &mover, marks + i + 1)


cdef void merge(Sweep* sweep, Mark* out, Mark* right, const Mark* right_end) noexcept nogil:
    """Merge two neighbouring runs. Only their overlap moves, so a small turn is cheap."""
    cdef Py_ssize_t overlap = right - out, half, swaps
    cdef const Mark* left = sweep.spare
    cdef const Mark* left_end
    cdef int64_t crossed = sweep.crossed
    while overlap:
        half = overlap // 2
        if precedes(right, out + half):
            overlap = half
        else:
            out, overlap = out + half + 1, overlap - half - 1
    left_end = left + (right - out)
    memcpy(sweep.spare, out, (right - out) * sizeof(Mark))
    while left < left_end and right < right_end:
        swaps = precedes(right, left)  # as a number, for a branch on it would often be mispredicted
        crossed += (left_end - left) & -swaps
        if sweep.next_sample < crossed:
            sweep.crossed = crossed
            take_samples(sweep, right, left_end)
        out[0] = (<Mark*>(<size_t>left ^ ((<size_t>left ^ <size_t>right) & -swaps)))[0]
        out, left, right = out + 1, left + (1 - swaps), right + swaps
    memcpy(out, left, (left_end - left) * sizeof(Mark))
    sweep.crossed = crossed


cdef void sort_marks(Sweep* sweep, Mark* marks, Py_ssize_t count) noexcept nogil:
    cdef double t = sweep.t, product, rest
    cdef Mark* mark
    cdef Py_ssize_t i
    if count > SHORT_RUN:
        sort_marks(sweep, marks, count // 2)
        sort_marks(sweep, marks + count // 2, count - count // 2)
        merge(sweep, marks, marks + count // 2, marks + count)
        return
    for i in range(count):
        mark = marks + i
        if fabs(t) == INFINITY:
            mark.high, mark.low = mark.x if t < 0 else -mark.x, mark.y
            continue
        product = -t * mark.x
        mark.low = mark.y + product
        rest = rounded_off(mark.y, product, mark.low) + fma(-t, mark.x, -product)
        mark.high = mark.low + rest
        mark.low = rounded_off(mark.low, rest, mark.high)
    insertion_sort(sweep, marks, count)


cdef int turn_sampling(Sweep* sweep, double t, double gap) except -1 nogil:
    """Sort for a new t, and keep the slope of one crossing in `gap`; of none if that is zero."""
    cdef int direction = 1 if t > sweep.t else -1
    sweep.t, sweep.gap = t, gap
    sweep.crossed = sweep.sampled = 0
    sweep.next_sample = 0 if gap else INT64_MAX
    sort_marks(sweep, sweep.marks, sweep.count)
    sweep.below += direction * sweep.crossed
    return check_interrupt()


cdef int turn(Sweep* sweep, double t) except -1 nogil:
    return 0 if t == sweep.t else turn_sampling(sweep, t, 0)


cdef int start_sweep(
    Sweep* sweep, const double* x, const double* y, Py_ssize_t count
) except -1 nogil:
    """Put the points in order of x, and then of y. The caller frees `marks`."""
    cdef Py_ssize_t i
    sweep.count, sweep.room, sweep.random, sweep.t = count, LISTED * count, 0, 0
    sweep.marks = <Mark*>allocate(
        (count + count // 2) * sizeof(Mark) + 2 * (sweep.room + WIDEST) * sizeof(double)
    )
    sweep.spare = sweep.marks + count
    sweep.sample = <double*>(sweep.spare + count // 2)
    sweep.sample_spare = sweep.sample + sweep.room + WIDEST
    for i in range(count):
        sweep.marks[i] = Mark(0, 0, x[i], y[i])
    sweep.below = 0
    turn(sweep, -INFINITY)
    sweep.below = 0
    sweep.least_step = TINY / min(sweep.marks[count - 1].x - sweep.marks[0].x, 1.0)
    return 0


cdef inline double nudge(const Sweep* sweep, double slope) noexcept nogil:
    return ROUNDING * fabs(slope) + sweep.least_step


cdef int sample_between(Sweep* sweep, double low, double high, double expected) except -1 nogil:
    """List the slopes from low to high if about so many fit, or else sample them."""
    turn(sweep, low)
    if expected <= 0.75 * sweep.room:  # which leaves room for a low guess
        return turn_sampling(sweep, high, 1)
    return turn_sampling(sweep, high, expected / (SAMPLED * sweep.count))


cdef int choose_cuts(
    Sweep* sweep, const int64_t* ranks, int count, double* guesses, double* cuts, double* shares
) noexcept nogil:
    """Give each rank's likeliest slope, the share of the sample in its bracket, and the brackets'
    ends. Brackets that overlap are joined. Return the number of ends.
    """
    cdef double size = sweep.sampled, reach = MARGIN * 0.5 * sqrt(size), place
    cdef int64_t probes[PROBES]
    cdef double values[PROBES]
    cdef int middles[MOST_RANKS]
    cdef int used = 0, ends = 0, first = 0, i, j
    for i in range(count):
        place = (ranks[i] + 0.5) / sweep.crossed * size
        if i and place - reach <= probes[used - 1]:
            used -= 1
        else:
            first, probes[used] = used, <int64_t>max(place - reach, 0.0)
            used += 1
        middles[i], probes[used] = used, <int64_t>min(place, size - 1)
        probes[used + 1] = <int64_t>min(place + reach, size - 1)
        used += 2
        for j in range(i + 1):
            if middles[j] > first:
                shares[j] = (probes[used - 1] - probes[first] + 1) / size
    series_kernels.order_statistics(
        sweep.sample, sweep.sampled, sweep.sample_spare, probes, used, values
    )
    j = 0
    for i in range(used):
        if j < count and i == middles[j]:
            guesses[j] = values[i]
            j += 1
            continue
        # Cutting on both sides of an end gives any ties with it a bracket of their own.
        insert_in_order(cuts, ends, values[i] - nudge(sweep, values[i]))
        insert_in_order(cuts, ends + 1, values[i] + nudge(sweep, values[i]))
        ends += 2
    return ends


cdef int resolve(
    Sweep* sweep, double low, double high, double expected, const Wanted* wanted
) except -1 nogil:
    """Find the wanted ranks whose slopes lie from low to high, where about so many slopes do."""
    cdef int64_t ranks[MOST_RANKS]
    cdef double guesses[MOST_RANKS]
    cdef double shares[MOST_RANKS]
    cdef double cuts[2 * PROBES + 1]
    cdef double* slopes = wanted.slopes
    cdef int count = 0, ends, attempt, i, k
    cdef double inside, start, share
    sample_between(sweep, low, high, expected)
    inside = sweep.crossed
    for i in range(wanted.count):
        ranks[count] = wanted.ranks[i] - (sweep.below - sweep.crossed)
        slopes += ranks[count] < 0
        count += 0 <= ranks[count] < sweep.crossed
    if count == 0:
        return 0
    if sweep.sampled < inside and not sweep.count // 4 < sweep.sampled < sweep.room:
        sample_between(sweep, low, high, inside)  # the guess was far out
    if sweep.sampled == sweep.crossed:
        series_kernels.order_statistics(
            sweep.sample, sweep.sampled, sweep.sample_spare, ranks, count, slopes
        )
        return 0
    ends = choose_cuts(sweep, ranks, count, guesses, cuts, shares)
    if high - low <= 4 * nudge(sweep, guesses[0]):  # all that differ here is their rounding
        memcpy(slopes, guesses, count * sizeof(double))
        return 0
    cuts[ends] = high
    for attempt in range(2):  # the likely brackets, and then the others
        start = low
        for k in range(ends + 1):
            if not start < cuts[k] <= high or start == low and cuts[k] == high:
                continue
            share = 0
            for i in range(count):
                if isnan(slopes[i]) and (start <= guesses[i] < cuts[k]) != attempt:
                    share = 0.5 if attempt else shares[i]
            if share:
                resolve(sweep, start, cuts[k], share * inside, wanted)
            start = cuts[k]
    return 0


cdef bint find_slopes(
    Sweep* sweep, int64_t pairs, const int64_t* ranks, int count, double* out
) except -1 nogil:
    """Give the slopes of these ranks, in rising order; return false if one overflows."""
    cdef Wanted wanted = Wanted(ranks, out, count)
    cdef int i
    for i in range(count):
        out[i] = NAN
    resolve(sweep, -INFINITY, INFINITY, pairs, &wanted)
    for i in range(count):
        if isnan(out[i]):
            return False
    return True
