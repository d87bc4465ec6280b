"""The two concentric circles that hold the points with the least gap between them.

At the optimum, two points touch each circle, so the centre is where their bisectors cross. An
exchange finds those four on a thin ring, and a bound proves them best. The gap has many local
minima otherwise, and then every crossing of the contacts' two Voronoi diagrams is tried.
"""

from libc.math cimport INFINITY, copysign, fabs

from fastfit._core.base.lists cimport List, append, release
from fastfit._core.base.types cimport Status
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.solve.extremes cimport (
    HEIGHT_ROUNDING,
    MOST_CONTACTS,
    Range,
    add_outsiders,
    apply_gauge,
    cross,
    dot,
    found_range,
    height,
    midpoint,
    minus,
    norm,
    range_of,
)
from fastfit._kernels.extreme_table cimport Gauge, Spot

cdef enum:
    MOST_EXCHANGES = 32  # a ring takes under 20; more means that rounding has made a cycle

# How far a crossing may lie off its Voronoi edges, in squared units of the points' extent. It is
# far above rounding, because a crossing that passes wrongly only costs time.
cdef double EDGE_SLACK = 1e-12


cdef struct Chord:
    Spot start, end


cdef struct Stop:  # where a sliding circle meets a contact
    double place
    Spot point


cdef struct Edge:  # of a Voronoi diagram: part of a chord's bisector, which two contacts end
    Chord chord
    Spot before, after


cdef Gauge crossing(Chord first, Chord second) noexcept nogil:
    """Return the centre on both chords' bisectors. It is NaN if they are the same line."""
    cdef Spot a = minus(first.end, first.start), b = minus(second.end, second.start)
    cdef double on_a = dot(a, midpoint(first.start, first.end))
    cdef double on_b = dot(b, midpoint(second.start, second.end))
    cdef Gauge gauge = Gauge(on_a * b.y - on_b * a.y, on_b * a.x - on_a * b.x, cross(a, b))
    cdef double per = copysign(1, gauge.w) / (fabs(gauge.x) + fabs(gauge.y) + fabs(gauge.w))
    return Gauge(gauge.x * per, gauge.y * per, gauge.w * per)


cdef inline double side(Chord chord, Spot point) noexcept nogil:
    return cross(minus(chord.end, chord.start), minus(point, chord.start))


cdef inline double straddle(Chord chord, Chord other) noexcept nogil:
    """Return how far the other chord reaches on both sides of this one's line, or 0."""
    cdef double start = side(chord, other.start), end = side(chord, other.end)
    if not start * end < 0:
        return 0
    return min(fabs(start), fabs(end)) / norm(minus(chord.end, chord.start))


cdef inline double clearance(Chord outer, Chord inner) noexcept nogil:
    """Return how far either chord must move before the two no longer cross.

    Call it k. Moving the centre by t raises R^2 - r^2 by at least 2 k t, and R + r by at most
    2 t. So if k is at least the gap R - r, which is their ratio, no centre has a smaller gap.
    """
    return min(straddle(outer, inner), straddle(inner, outer))


cdef bint pair_up(const Spot* triangle, Spot fourth, Chord* outer, Chord* inner) noexcept nogil:
    """Find the diagonals of four points; return false unless they are a convex quadrilateral."""
    cdef Gauge gauge
    cdef int i
    for i in range(3):
        outer[0] = Chord(triangle[i], fourth)
        inner[0] = Chord(triangle[(i + 1) % 3], triangle[(i + 2) % 3])
        if clearance(outer[0], inner[0]) > 0:
            gauge = crossing(outer[0], inner[0])
            if height(gauge, outer.start) < height(gauge, inner.start):
                outer[0], inner[0] = inner[0], outer[0]
            return True
    return False


cdef inline void swap_in(Chord* chord, Chord other, Spot point) noexcept nogil:
    """Replace the end that is on the point's side of the other chord, so that they still cross."""
    if (side(other, point) > 0) == (side(other, chord.start) > 0):
        chord.start = point
    else:
        chord.end = point


cdef int exchange(Survey* survey, Contacts* contacts) except -1 nogil:
    """Return whether the latest gauge is proved to be the best."""
    cdef const Spot* triangle = contacts.at
    cdef Gauge gauge = crossing(Chord(triangle[0], triangle[1]), Chord(triangle[0], triangle[2]))
    cdef double level = height(gauge, triangle[0])
    cdef double margin, below, above
    cdef Chord outer, inner
    cdef Range found
    cdef int _
    apply_gauge(survey, gauge)
    found = found_range(survey)
    if found.high - found.low <= HEIGHT_ROUNDING:
        return True
    add_outsiders(survey, contacts)
    below, above = level - found.low, found.high - level
    if not pair_up(
        triangle, survey.found.nearest if below > above else survey.found.farthest, &outer, &inner
    ):
        return False
    for _ in range(MOST_EXCHANGES):
        margin = clearance(outer, inner)
        if margin == 0:
            break
        gauge = crossing(outer, inner)
        apply_gauge(survey, gauge)
        found = found_range(survey)
        below = height(gauge, inner.start) - found.low
        above = found.high - height(gauge, outer.start)
        if max(below, above) <= HEIGHT_ROUNDING:
            return margin >= found.high - found.low
        add_outsiders(survey, contacts)
        if below > above:
            swap_in(&inner, outer, survey.found.nearest)
        else:
            swap_in(&outer, inner, survey.found.farthest)
    return False


cdef inline void tighten(Stop* stop, double place, Spot point) noexcept nogil:
    if place < stop.place:
        stop[0] = Stop(place, point)


cdef int sort_chord(Chord chord, const Contacts* contacts, List* near, List* far) except -1 nogil:
    """List a chord if some circle through its ends holds no contact, or holds them all.

    Slide the centre along the bisector. Each contact meets the circle at one place: those on the
    left are inside after it, and those on the right before it.
    """
    cdef Stop first_left, first_right, last_left, last_right  # a last one's place is negated
    cdef bint is_near = True, is_far = True
    cdef double across, power
    cdef Spot point
    cdef int i
    first_left = first_right = last_left = last_right = Stop(INFINITY, chord.start)
    for i in range(contacts.count):
        point = contacts.at[i]
        across = side(chord, point)
        power = dot(minus(point, chord.start), minus(point, chord.end))
        if across != 0:
            tighten(&first_left if across > 0 else &first_right, power / across, point)
            tighten(&last_left if across > 0 else &last_right, -power / across, point)
        is_near &= -last_right.place <= first_left.place and (across != 0 or power >= 0)
        is_far &= -last_left.place <= first_right.place and (across != 0 or power <= 0)
        if not (is_near or is_far):
            return 0
    if is_near:
        (<Edge*>append(near, sizeof(Edge)))[0] = Edge(chord, last_right.point, first_left.point)
    if is_far:
        (<Edge*>append(far, sizeof(Edge)))[0] = Edge(chord, last_left.point, first_right.point)
    return 0


cdef inline double power_of(Gauge gauge, Spot point) noexcept nogil:
    return gauge.w * dot(point, point) - 2 * dot(Spot(gauge.x, gauge.y), point)


cdef inline bint is_on_both(Gauge gauge, const Edge* near, const Edge* far) noexcept nogil:
    """Whether the crossing lies on the edges, and not just on their lines."""
    cdef double inner = power_of(gauge, near.chord.start), outer = power_of(gauge, far.chord.start)
    cdef double middle = 0.5 * (inner + outer), reach = 0.5 * fabs(outer - inner) + EDGE_SLACK
    return (
        fabs(power_of(gauge, near.before) - middle) <= reach
        and fabs(power_of(gauge, near.after) - middle) <= reach
        and fabs(power_of(gauge, far.before) - middle) <= reach
        and fabs(power_of(gauge, far.after) - middle) <= reach
    )


cdef int try_crossings(const Contacts* contacts, Gauge* best) except -1 nogil:
    """Improve a gauge to the best for the contacts."""
    cdef Range zone = range_of(best[0], contacts.at, contacts.count)
    cdef double least = zone.high - zone.low
    cdef List near = List(NULL, 0, 0), far = List(NULL, 0, 0)
    cdef Py_ssize_t i, j
    cdef Gauge gauge
    cdef const Edge* inner
    cdef const Edge* outer
    try:
        for i in range(contacts.count):
            for j in range(i):
                sort_chord(Chord(contacts.at[i], contacts.at[j]), contacts, &near, &far)
        for i in range(near.count):
            for j in range(far.count):
                inner, outer = <Edge*>near.items + i, <Edge*>far.items + j
                gauge = crossing(inner.chord, outer.chord)
                if is_on_both(gauge, inner, outer):
                    zone = range_of(gauge, contacts.at, contacts.count)
                    if zone.high - zone.low < least:
                        least, best[0] = zone.high - zone.low, gauge
    finally:
        release(&near)
        release(&far)
    return 0


cdef int find_zone(Survey* survey, Contacts* contacts) except -1 nogil:
    cdef Gauge gauge
    cdef int turn
    if exchange(survey, contacts):
        return Status.OK
    gauge = survey.probe.gauge
    for turn in range(MOST_CONTACTS):
        try_crossings(contacts, &gauge)
        apply_gauge(survey, gauge)
        if not add_outsiders(survey, contacts):
            return Status.OK
        if contacts.count == MOST_CONTACTS:
            break
        if turn >= MOST_EXCHANGES:
            check_interrupt()
    return Status.NO_HOLE
