"""Judge circles by their points in order: noise is rough, and a wrong shape's residuals are smooth.

Smooth residuals may come from straight pieces that a circle only strings together, which is no
circle. Or they come from an outline that is not quite round, which is one circle and not several.
"""

from libc.math cimport M_PI, exp, fabs, hypot, sqrt
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memset

from fastfit._core.base.types cimport Fit, Points
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.data.points cimport pair_block, view_block
from fastfit._core.find.old.pool cimport quantile
from fastfit._core.find.runs cimport Run, compare_places
from fastfit._core.find.trace cimport choose_band
from fastfit._core.find.tree cimport Strip
from fastfit._core.find.verdict cimport line_rms
from fastfit._kernels.point_table cimport BLOCK, Block

# The median second difference of noise is this many times its rms, and for n points seldom falls
# short of that by a factor of exp(-LUCK / sqrt(n)). Smooth residuals have under SMOOTH of it.
cdef double NOISE_KINK = 1.65
cdef double LUCK = 3
cdef double SMOOTH = 0.63
# A piece ends at a gap of this many mean gaps and this share of the whole stretch.
cdef double BREAK_GAPS = 3
cdef double BREAK_SHARE = 0.05
# A line through a piece of a circle has this many times the rms of the circle's own curve.
cdef double BENT = 2
# Smooth residuals with an rms over this share of the radius are another shape's; a square's is 0.1.
cdef double MISSHAPEN = 0.08

# An outline strays from its circle by at most this share of the radius. Its points are sought
# farther out, so that a shape which crosses it or turns away shows itself.
cdef double OUT_OF_ROUND = 0.04
cdef double SOUGHT = 0.06
# It spans these radians, for two short arcs of different radii lie near one circle too.
cdef double SHORTEST_OUTLINE = 2.8
# No step between its residuals exceeds this many times their rms, besides the noise.
cdef double LARGEST_STEP = 2
# It has this many times the points of the arc that it grew from.
cdef double LEAST_GAIN = 1.1
# Its threshold is this many times its rms, so that the errors allow for no truncation.
cdef double BAND_WIDTHS = 3
cdef int MOST_REFITS = 8  # each takes in more of the outline, until none is left


cdef struct Mark:
    double place  # first, for compare_places
    int member  # of the strip


cdef struct Outline:
    # Points in order round a circle, starting after their widest gap.
    int count
    double place[BLOCK]
    double residual[BLOCK]
    double x[BLOCK]
    double y[BLOCK]
    double rms


cdef void put_in_order(const Strip* strip, int chosen, double radius, Outline* out) noexcept nogil:
    """Take the chosen points, or an even sample of them, less repeats."""
    cdef int step = (chosen - 1) // BLOCK + 1
    cdef double turn = 2 * M_PI * radius
    cdef Mark marks[BLOCK]
    cdef double widest, place
    cdef int i, k, seen = 0, count = 0, first = 0
    for i in range(strip.count):
        if strip.chosen[i] and seen % step == 0:
            marks[count] = Mark(strip.place[i], i)
            count += 1
        seen += strip.chosen[i]
    qsort(marks, count, sizeof(Mark), compare_places)
    widest = turn - (marks[count - 1].place - marks[0].place)
    for i in range(1, count):
        if marks[i].place - marks[i - 1].place > widest:
            first, widest = i, marks[i].place - marks[i - 1].place
    out.count, out.rms = 0, 0
    for i in range(first, first + count):
        k = marks[i % count].member
        place = strip.place[k] + turn * (i >= count)
        if out.count == 0 or place > out.place[out.count - 1]:
            out.place[out.count], out.residual[out.count] = place, strip.residual[k]
            out.x[out.count], out.y[out.count] = strip.x[k], strip.y[k]
            out.rms += (strip.residual[k] / radius) ** 2
            out.count += 1
    out.rms = radius * sqrt(out.rms / out.count)


cdef inline double span_of(const Outline* outline) noexcept nogil:
    return outline.place[outline.count - 1] - outline.place[0]


cdef bint is_smooth(const Outline* outline) noexcept nogil:
    cdef const double* residual = outline.residual
    cdef double share = min(SMOOTH, exp(-LUCK / sqrt(outline.count)))
    cdef double kinks[BLOCK]
    cdef int i
    for i in range(outline.count - 2):
        kinks[i] = fabs(residual[i] - 2 * residual[i + 1] + residual[i + 2])
    return outline.count > 2 and (
        quantile(kinks, outline.count - 2, 0.5) < share * NOISE_KINK * outline.rms
    )


cdef Run fullest_piece(const Outline* outline) noexcept nogil:
    cdef double gap = span_of(outline) * max(BREAK_GAPS / outline.count, BREAK_SHARE)
    cdef Run best = Run(0, 0)
    cdef int i, first = 0
    for i in range(1, outline.count):
        if gap < hypot(outline.x[i] - outline.x[i - 1], outline.y[i] - outline.y[i - 1]):
            first = i
        if i - first > best.last - best.first:
            best = Run(first, i)
    return best


cdef double rms_about_line(
    const Problem* lines, const double* x, const double* y, Run run
) except -1 nogil:
    cdef Block block = pair_block(x + run.first, y + run.first, run.last - run.first + 1)
    cdef Points points
    view_block(&block, &points)
    return line_rms(lines, &points)


cdef int is_strung(Survey* survey, const Trace* circle, const Problem* lines) except -1 nogil:
    """Whether the residuals are smooth, and either large or from a piece that is straight."""
    cdef Points unused
    cdef Outline outline
    cdef Run piece
    cdef int chosen = 0
    if circle.problem.shape.is_closed:
        chosen = choose_band(survey, circle, circle.band.threshold, &unused)
    if not chosen:
        return False
    put_in_order(&survey.strip, chosen, circle.band.model.level, &outline)
    if not is_smooth(&outline):
        return False
    if outline.rms > MISSHAPEN * circle.band.model.level:
        return True
    piece = fullest_piece(&outline)
    # A line through the residuals lets the piece shift and tilt, but keeps the circle's bend.
    return rms_about_line(lines, outline.x, outline.y, piece) < BENT * rms_about_line(
        lines, outline.place, outline.residual, piece
    )


cdef int grow_outline(Survey* survey, Trace* trace) except -1 nogil:
    """Refit the trace to the free points all round it; return how many, or 0 if it gains none."""
    cdef double count = LEAST_GAIN * trace.band.count
    cdef Points near
    cdef Fit fit
    cdef int chosen, turn
    for turn in range(MOST_REFITS):
        trace.high = 2 * M_PI * trace.band.model.level
        trace.low = -trace.high
        chosen = choose_band(survey, trace, SOUGHT * trace.band.model.level, &near)
        if chosen <= count:
            return chosen if turn and chosen == count else 0
        if trace.problem.shape.fit(&near, &trace.problem.options, &fit):
            break
        trace.band.model, count = fit.model, chosen
    return 0


cdef int widen(Survey* survey, Trace* arc) except -1 nogil:
    """Let the arc take the whole of a smooth, nearly round outline; return whether it did."""
    cdef const Strip* strip = &survey.strip
    cdef Trace whole = arc[0]
    cdef int chosen = grow_outline(survey, &whole)
    cdef double radius = whole.band.model.level
    cdef double farthest = 0, largest_step = 0
    cdef Outline outline
    cdef int i
    for i in range(strip.count if chosen else 0):
        farthest = max(farthest, strip.chosen[i] * fabs(strip.residual[i]))
    if not chosen or farthest > OUT_OF_ROUND * radius:
        return False
    put_in_order(strip, chosen, radius, &outline)
    for i in range(1, outline.count):
        largest_step = max(largest_step, fabs(outline.residual[i] - outline.residual[i - 1]))
    if not (
        span_of(&outline) > SHORTEST_OUTLINE * radius
        and largest_step < LARGEST_STEP * outline.rms + arc.band.threshold
        and is_smooth(&outline)
    ):
        return False
    whole.band.count = chosen
    whole.band.threshold = max(BAND_WIDTHS * outline.rms, farthest)
    whole.low, whole.high = -M_PI * radius, M_PI * radius
    arc[0] = whole
    return True


cdef int join_arcs(Survey* survey, Trace* traces, int count) except -1 nogil:
    """Widen an arc of each outline that was found in pieces. It leaves the points' flags spoilt."""
    cdef const Strip* strip = &survey.strip
    cdef Points unused
    cdef int i, k
    memset(survey.tree.free, 1, survey.tree.count)
    memset(survey.tree.seeding, 0, survey.tree.count)
    for k in range(count):
        if traces[k].problem.shape.is_closed:
            choose_band(survey, &traces[k], traces[k].band.threshold, &unused)
            for i in range(strip.count):
                survey.tree.seeding[strip.member[i]] |= strip.chosen[i]
    memcpy(survey.tree.free, survey.tree.seeding, survey.tree.count)  # the points of circles
    for k in range(count):
        if traces[k].problem.shape.is_closed and widen(survey, &traces[k]):
            for i in range(strip.count):
                survey.tree.free[strip.member[i]] &= not strip.chosen[i]
        if k % 64 == 63:
            check_interrupt()
    return 0
