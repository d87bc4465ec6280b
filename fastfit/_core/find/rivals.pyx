"""Grow a seed, let it claim its points, and try its rivals: simpler, richer, wider and split."""

from libc.math cimport INFINITY

from fastfit._core.find.contest cimport EXACT, claim, luck
from fastfit._core.find.growth cimport grow, note_misshapen, start_trace
from fastfit._core.find.strips cimport draft_rms, lay_strip, take_band
from fastfit._core.find.survey cimport Kind, blurred_sigma, coverage_of, size_of
from fastfit._core.find.tree cimport Strip
from fastfit._core.find.verdict cimport (
    CLEARLY,
    MORE,
    MOSTLY,
    ROUND,
    WHOLLY,
    has_its_form,
    read_residuals,
)
from fastfit._core.robust.evidence cimport FLANK_REACH
from fastfit._kernels.point_table cimport Model

cdef enum:
    DEEPEST = 8  # the longest chain of rivals of rivals, which bounds the work for one seed


cdef struct Lineage:  # of a rival
    int depth
    int settled  # kinds were last compared on so many points, and are again only on clearly more
    bint contends  # with the trace that it came from, and so fits that one's points too


cdef void note_tried(Survey* survey, const Trace* trace) noexcept nogil:
    cdef Py_ssize_t kind = trace.kind - survey.kinds
    cdef int i
    for i in range(survey.band.count):
        survey.memory[survey.band.member[i]].stage[kind] = survey.stage


cdef int try_rival(
    Survey* survey, const Kind* kind, const Model* model, double sigma, Lineage lineage,
    double fewest,
) except -1 nogil:
    """Grow a model from the points of `survey.band`, and judge it if it gets `fewest` or more."""
    cdef Trace rival
    cdef bint is_grown
    lineage.depth += 1
    if lineage.depth > DEEPEST or not start_trace(survey, kind, model, sigma, &rival):
        return False
    is_grown = grow(survey, &rival, lineage.contends)
    note_tried(survey, &rival)
    return is_grown and rival.count >= fewest and judge(survey, &rival, lineage)


cdef int split(Survey* survey, const Trace* trace, int depth) except -1 nogil:
    """Grow a shape from each side of a hollow band."""
    cdef Lineage lineage = Lineage(depth + DEEPEST // 4, 0, False)
    cdef Strip* band = &survey.band
    cdef bint is_found = False
    cdef Model model
    cdef int side, count, i
    cdef double rms
    for side in range(2):
        lay_strip(survey, trace, trace.threshold)
        count = 0
        for i in range(take_band(survey, trace, trace.low, trace.high)):
            band.member[count], band.x[count], band.y[count] = band.member[i], band.x[i], band.y[i]
            count += (band.residual[i] > 0) == side
        band.count = count
        rms = draft_rms(trace.kind, band, &model)
        if rms < trace.sigma:
            is_found |= try_rival(survey, trace.kind, &model, 0.5 * rms, lineage, 0)
    return is_found


cdef int widen(Survey* survey, const Trace* trace, int depth) except -1 nogil:
    """Try a wider band: the trace may be one run of a stepped edge, or one arc of a rough rim."""
    cdef double beyond = 0.5 * (trace.high - trace.low)
    cdef double fewest = 0.5 * (1 + MORE) * trace.count + 3
    cdef Trace wider = trace[0]
    cdef double rms
    if trace.kind.shape.is_closed:
        if coverage_of(trace) > WHOLLY:
            return False
        wider.threshold = min(2 * trace.threshold, size_of(trace) / FLANK_REACH)
        beyond *= FLANK_REACH
    elif survey.threshold or trace.threshold > trace.grain:
        return False
    else:
        wider.threshold = MORE * trace.grain
    wider.low, wider.high = trace.low - beyond, trace.high + beyond
    lay_strip(survey, &wider, wider.threshold)
    if take_band(survey, &wider, wider.low, wider.high) < fewest:
        return False
    rms = draft_rms(trace.kind, &survey.band, &wider.model)
    return rms < INFINITY and try_rival(
        survey, trace.kind, &wider.model, max(rms, CLEARLY * blurred_sigma(trace)),
        Lineage(depth, 0, True), fewest,
    )


cdef bint may_be_richer(const Trace* trace, bint is_found) noexcept nogil:
    """Whether to try a line as a circle, or a circle as an ellipse. A round outline is spared."""
    cdef const Kind* kind = trace.kind
    if kind.richer == NULL:
        return False
    if kind.richer.rank == kind.rank:  # the same shape, free of its bounds
        return not kind.options.radius_low < size_of(trace) < kind.options.radius_high
    return not (is_found and coverage_of(trace) > MOSTLY and trace.sigma < ROUND * size_of(trace))


cdef int judge(Survey* survey, Trace* trace, Lineage lineage) except -1 nogil:
    """Return whether a grown trace, or one of its rivals, has become a shape."""
    cdef const Kind* kind = trace.kind
    cdef bint has_more = trace.count > MORE * lineage.settled
    cdef bint is_found = False
    cdef Model model
    cdef double rms
    cdef int added
    if read_residuals(&survey.band, trace) and not survey.threshold:
        return split(survey, trace, lineage.depth)
    lineage.settled = max(lineage.settled, trace.count)
    if has_its_form(survey, trace):
        is_found = claim(survey, trace)
        if not is_found and trace.sigma < EXACT * trace.grain:  # a grid has rows in every direction
            note_misshapen(survey, trace)
            return widen(survey, trace, lineage.depth)
    else:
        note_misshapen(survey, trace)
        if has_more and kind.simpler != NULL:
            rms = draft_rms(kind.simpler, &survey.band, &model)
            if rms < 2 * CLEARLY * blurred_sigma(trace):
                lineage.contends = False
                return try_rival(survey, kind.simpler, &model, rms, lineage, 0)
    if (has_more or lineage.contends) and may_be_richer(trace, is_found):
        rms = draft_rms(kind.richer, &survey.band, &model)
        added = kind.richer.shape.parameters - kind.shape.parameters
        lineage.contends = True
        if MORE * rms * luck(added, trace.count) < trace.sigma:
            if try_rival(survey, kind.richer, &model, rms, lineage, 0):
                return True
    if is_found:
        widen(survey, trace, lineage.depth)
    return is_found


cdef int develop(Survey* survey, Trace* seed) except -1 nogil:
    """Return whether a shape has come of the seed."""
    cdef bint is_grown = grow(survey, seed, False)
    note_tried(survey, seed)
    return is_grown and judge(survey, seed, Lineage(0, 0, False))
