"""Take one channel's candidates through the steps that leave its measured shapes."""

from fastfit._core.base.lists cimport append
from fastfit._core.base.types cimport Fit
from fastfit._core.base.workers cimport run_tasks
from fastfit._core.image.detect.company cimport charge_markings, credit_company, vote_on_rings
from fastfit._core.image.detect.follow cimport close_ragged, look_closer
from fastfit._core.image.detect.impostors cimport is_a_bend, is_a_rough_arc
from fastfit._core.image.detect.rings cimport pair_rings
from fastfit._core.image.detect.rivals cimport drop_duplicates
from fastfit._core.image.measure.findings cimport Finding, Side
from fastfit._core.image.measure.fitting cimport measure
from fastfit._core.image.measure.outlines cimport ROUND
from fastfit._core.image.measure.profiles cimport distant_partner, is_stroke, study_edge

# Findings go this many to a task, and each takes about this long in a step.
cdef int PER_TASK = 32
cdef double NANOSECONDS_EACH = 3000
cdef int DROPPED = -2  # as a fit's index


cdef struct Batch

ctypedef int (*Step)(const Batch*, Finding*) except -1 nogil  # returns whether to keep it


cdef struct Batch:
    const Levels* levels
    const Shape* shape
    const Wanted* wanted
    List* findings
    List* fits
    int first_fit  # the earlier ones are another channel's
    Step step


cdef int step_some(void* context, Py_ssize_t task) except -1 nogil:
    cdef const Batch* batch = <const Batch*>context
    cdef Finding* finding
    cdef Py_ssize_t i
    for i in range(task * PER_TASK, min((task + 1) * PER_TASK, batch.findings.count)):
        finding = <Finding*>batch.findings.items + i
        if not 0 <= finding.fit < batch.first_fit and not batch.step(batch, finding):
            finding.fit = DROPPED
    return 0


cdef int take_step(Batch* batch, Step step) except -1 nogil:
    """Apply a step to each of this channel's findings, and remove those that it drops."""
    cdef Finding* items = <Finding*>batch.findings.items
    cdef Py_ssize_t count = batch.findings.count
    cdef Py_ssize_t kept = 0
    cdef Py_ssize_t i
    batch.step = step
    run_tasks(step_some, batch, (count + PER_TASK - 1) // PER_TASK, NANOSECONDS_EACH * count)
    for i in range(count):
        items[kept] = items[i]
        kept += items[kept].fit != DROPPED
    batch.findings.count = kept
    return 0


cdef int is_significant(const Batch* batch, Finding* finding) except -1 nogil:
    return finding.score >= batch.wanted.least_score


cdef int inspect(const Batch* batch, Finding* finding) except -1 nogil:
    if not is_significant(batch, finding):
        return False
    cdef bint cornerless = look_closer(batch.levels, finding)
    if not close_ragged(batch.levels, finding) and (
        not cornerless or is_a_bend(&batch.levels.at[finding.level], finding)
    ):
        return False
    study_edge(batch.levels, finding)
    return True


cdef inline Finding other_side(const Levels* levels, const Finding* finding) noexcept nogil:
    cdef Finding other = finding[0]
    other.outline.radius += finding.partner * levels.at[finding.level].scale
    other.polarity, other.partner = -finding.polarity, -finding.partner
    return other


cdef int measure_edge(const Batch* batch, Finding* finding) except -1 nogil:
    """Where a ring's sides merge, take the middle of a drawn line, or the outside of a rim."""
    cdef Finding other = other_side(batch.levels, finding)
    cdef bint middle = False
    if finding.partner and not finding.resolved:
        middle = batch.wanted.centerline or is_stroke(&batch.levels.at[finding.level], finding)
        if not middle and finding.partner > 0:
            finding[0] = other
    return not measure(
        batch.levels, batch.shape, finding, &other if middle else NULL,
        <Fit*>batch.fits.items + finding.fit,
    ) and not is_a_rough_arc(&batch.levels.at[finding.level], finding)


cdef int measure_middle(const Batch* batch, Finding* finding) except -1 nogil:
    cdef Finding moved = finding[0]
    cdef Finding other
    cdef Fit fit
    if finding.side == Side.INNER or finding.side == Side.MIDDLE:
        return True  # an inner side is still needed by its outer
    if finding.side == Side.OUTER:
        other = (<Finding*>batch.findings.items)[finding.mate]
        moved.score += other.score
    else:
        moved.partner = moved.partner or distant_partner(batch.levels, finding)
        other = other_side(batch.levels, &moved)
    if (moved.partner or finding.side == Side.OUTER) and not measure(
        batch.levels, batch.shape, &moved, &other, &fit
    ):
        finding[0], (<Fit*>batch.fits.items)[finding.fit] = moved, fit
    return True


cdef int is_no_inner_side(const Batch* _batch, Finding* finding) except -1 nogil:
    return finding.side != Side.INNER


cdef int sift_and_measure(
    const Levels* levels, const Shape* shape, const Wanted* wanted, List* findings, List* fits
) except -1 nogil:
    """Keep and measure the sound findings among those that have no fit yet, from these levels."""
    cdef Batch batch = Batch(levels, shape, wanted, findings, fits, fits.count, NULL)
    cdef Finding* items = <Finding*>findings.items
    cdef Py_ssize_t i
    drop_duplicates(findings)
    credit_company(findings)
    take_step(&batch, inspect)
    credit_company(findings)  # again, without the polygons and bends
    if shape.parameters == ROUND:
        charge_markings(findings)
    take_step(&batch, is_significant)
    vote_on_rings(levels, findings)
    for i in range(findings.count):
        if items[i].fit < 0:
            items[i].fit = fits.count
            append(fits, sizeof(Fit))
    take_step(&batch, measure_edge)
    drop_duplicates(findings)
    pair_rings(findings, batch.first_fit)
    if wanted.centerline:
        take_step(&batch, measure_middle)
        take_step(&batch, is_no_inner_side)
        drop_duplicates(findings)
    return 0
