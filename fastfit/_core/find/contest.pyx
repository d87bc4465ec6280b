"""Settle which of two shapes keeps the points that both want.

The one with more points is the whole, and the other a part of it. The whole wins unless the part
fits much better: a wall beats the corridor that it bounds, and a rough stem beats its own arcs.
"""

from libc.math cimport exp, sqrt

from fastfit._core.base.lists cimport append
from fastfit._core.find.survey cimport blurred_sigma, coverage_of, owner_of, perimeter_of
from fastfit._core.find.tree cimport Strip
from fastfit._core.find.verdict cimport CLEARLY, MORE, MOSTLY, SMOOTH, WHOLLY, beats_chance

# A whole with k times the points of one of its parts still wins with k times that part's sigma.
# This is the largest k that counts.
MOST_BLUR = 4.5
# One more parameter, and the choice of points that comes with it, can gain about this much log-
# likelihood by luck alone.
cdef double LUCK = 4.5
# A whole that loses this share of its points to its parts was only a string of separate shapes.
cdef double LOST = 0.3
# An outline that is out of round breaks into more arcs than this. With fewer, the arcs are shapes
# of their own.
cdef double ARCS = 2.5
# An outline that breaks into more bowed lines than this is round, and no polygon.
cdef double SIDES = 8
# Points on a grid that fit a line to within this share of the grid's step lie in one of its rows.
EXACT = 0.03


cdef double luck(int parameters, int count) noexcept nogil:
    """Return the factor by which further parameters may shrink the sigma of so many points."""
    return exp(LUCK * parameters / count)


cdef inline double cautious_sigma(const Survey* survey, const Trace* trace) noexcept nogil:
    """Return the trace's sigma, raised by what its parameters may have gained by luck.

    Within a threshold that the user gave, no shape counts as fitting better than another.
    """
    cdef int fitted = trace.kind.shape.parameters
    return max(trace.sigma * luck(fitted - 1, trace.count - fitted), survey.threshold / 3)


cdef bint is_form_error(const Trace* outline, const Trace* part, double parts) noexcept nogil:
    """Whether a part only follows the outline's wobbles, however closely it fits."""
    if not part.kind.shape.is_closed:
        return parts > SIDES and part.form > SMOOTH
    return (
        MOST_BLUR * perimeter_of(part) > outline.length
        and coverage_of(part) < WHOLLY * coverage_of(outline)
        and (parts * part.kind.shape.parameters > ARCS * outline.kind.shape.parameters
             or part.form > SMOOTH)
    )


cdef bint whole_wins(
    const Survey* survey, const Trace* whole, const Trace* part, double parts, double inside
) noexcept nogil:
    """Compare their sigmas, after raising the part's by every allowance that the whole is due.

    The whole has `parts` times the part's points, and its band holds the share `inside` of them.
    """
    cdef double sigma = cautious_sigma(survey, part)
    cdef double grain = min(part.grain, whole.grain)
    cdef bint is_outline = coverage_of(whole) > MOSTLY
    cdef int richer_by = whole.kind.rank - part.kind.rank
    cdef int _
    if is_outline and inside > MORE * MOSTLY and is_form_error(whole, part, parts):
        return True
    if not part.kind.shape.is_closed and parts * parts > MORE:
        sigma = max(sigma, grain / sqrt(12))
        if part.sigma < EXACT * part.grain:  # a run of pixels, which steps to the next row
            sigma = max(sigma, min(0.5 * part.grain, whole.grain))
    if is_outline and richer_by == 0 and coverage_of(part) < MOSTLY:  # an arc of its rim
        sigma *= MOST_BLUR
    elif richer_by >= 0:  # a richer part has shown already that no simpler shape fits it
        sigma *= min(parts, MOST_BLUR)
    # Each richer kind must fit clearly better, except that a rim of many pieces gets one free.
    for _ in range(richer_by - (is_outline and parts > ARCS)):
        sigma /= CLEARLY
    return cautious_sigma(survey, whole) < sigma


cdef inline bint only_cross(const Trace* owner, const Trace* challenger) noexcept nogil:
    """Whether neither holds most of the other."""
    return owner.contested < MOSTLY * min(owner.held, challenger.count)


cdef bint must_yield(
    const Survey* survey, const Trace* owner, const Trace* challenger
) noexcept nogil:
    cdef double shared = owner.contested
    cdef double parts, sigma
    if challenger.count < owner.count:
        parts = owner.count / shared
        return not whole_wins(survey, owner, challenger, parts, shared / challenger.count)
    if not only_cross(owner, challenger):
        parts = challenger.count / <double>owner.count
        return whole_wins(survey, challenger, owner, parts, shared / owner.held)
    # The two only cross. The points go to the one that is far surer, or that fits clearly better.
    if owner.margin < LUCK and challenger.count > 2 * owner.count:
        return True
    sigma = max(blurred_sigma(challenger), cautious_sigma(survey, challenger))
    return CLEARLY * sigma < cautious_sigma(survey, owner)


cdef inline bint refutes(const Trace* part, const Trace* whole) noexcept nogil:
    """Whether a thin outline lies within the whole's band, which noise could never hold."""
    return coverage_of(part) > MOSTLY and MOST_BLUR * blurred_sigma(part) < whole.sigma


cdef int claim(Survey* survey, Trace* trace) except -1 nogil:
    """Give the trace the points of `survey.band` that it can win, if those make it a shape."""
    cdef const Strip* band = &survey.band
    cdef double* is_won = survey.spare
    cdef int won = 0
    cdef int lost = 0
    cdef bint is_shape
    cdef Trace* owner
    cdef int i
    for i in range(band.count):
        owner = owner_of(survey, band.member[i])
        if owner != NULL:
            owner.contested += 1
    for i in range(band.count):
        owner = owner_of(survey, band.member[i])
        if owner != NULL and owner.contested:
            owner.yields = must_yield(survey, owner, trace)
            if not (owner.yields or only_cross(owner, trace)):
                lost += owner.contested if not refutes(owner, trace) else band.count - lost
            owner.contested = 0
        is_won[i] = owner == NULL or owner.yields
        won += owner == NULL or owner.yields
    is_shape = (
        lost <= LOST * band.count
        and won >= (1 - MOSTLY) * band.count
        and beats_chance(survey, trace)
    )
    for i in range(band.count):
        owner = owner_of(survey, band.member[i])
        if owner != NULL:
            owner.yields = False
        if is_shape and is_won[i]:
            survey.owner[band.member[i]] = survey.traces.count
            if owner != NULL:
                owner.held -= 1
                if owner.held < (1 - LOST) * owner.claimed or (
                    owner.claimed - owner.held > MOSTLY * band.count and refutes(trace, owner)
                ):
                    owner.held = 0
    if is_shape:
        trace.claimed, trace.held, trace.contested, trace.yields = won, won, 0, False
        (<Trace*>append(&survey.traces, sizeof(Trace)))[0] = trace[0]
    return is_shape
