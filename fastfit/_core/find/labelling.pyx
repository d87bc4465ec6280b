"""Give each point to the nearest shape whose band holds it, and fit each shape to its points."""

from libc.math cimport INFINITY, fabs

from fastfit._core.base.lists cimport append
from fastfit._core.base.types cimport SIGNIFICANT, TESTED, Options, Points, Status
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.find.strips cimport (
    draft_rms,
    find_places,
    find_residuals,
    lay_strip,
    take_band,
    view_strip,
)
from fastfit._core.find.survey cimport FREE, Trace, coverage_of, perimeter_of, size_of, trace_at
from fastfit._core.find.tree cimport Strip
from fastfit._core.find.verdict cimport (
    BENT,
    CLEARLY,
    ELLIPSE_COVERAGE,
    MORE,
    MOSTLY,
    ROUGH,
    ROUND,
    WHOLLY,
)
from fastfit._core.robust.sandwich cimport widen_errors

# Labelling and refitting by turns settles in two or three.
cdef int MOST_RELABELLINGS = 12
# Refitting moves a shape little, so only points within this many thresholds can join it.
cdef double NEAR = 2


cdef struct Candidate:
    double x, y
    int32_t index  # in the input
    bint is_own  # when the shape was last fitted


cdef inline Candidate* candidates_of(const Labelling* job, Py_ssize_t k) noexcept nogil:
    return <Candidate*>job.candidates.items + job.starts[k]


cdef int recast(Survey* survey, Trace* trace) except -1 nogil:
    """Refit a shape of another kind as the kind that was asked for, and keep that if it fits.

    A circle is an ellipse too, and a rough, whole oval is a circle. An arc that was found with no
    bounds on its radius may also fit within the user's.
    """
    cdef Trace other = trace[0]
    cdef double least = ELLIPSE_COVERAGE if trace.kind.rank < survey.sought.rank else MOSTLY
    cdef double size, loosest
    if trace.kind == survey.sought or not survey.sought.shape.is_closed:
        return 0
    if coverage_of(trace) < least and trace.kind.rank != survey.sought.rank:
        return 0
    take_band(survey, trace, trace.low, trace.high)
    other.kind = survey.sought
    other.sigma = draft_rms(other.kind, &survey.band, &other.model)
    if other.sigma == INFINITY:
        return 0
    size = min(size_of(&other), MORE * size_of(trace))
    loosest = max(ROUND * size, min(BENT * trace.sigma, MORE * ROUGH * size), trace.sigma)
    if other.sigma <= (loosest if coverage_of(trace) >= MOSTLY else CLEARLY * trace.sigma):
        other.threshold = survey.threshold or max(trace.threshold, 3 * other.sigma)
        other.length *= perimeter_of(&other) / perimeter_of(trace)
        trace[0] = other
        lay_strip(survey, trace, NEAR * trace.threshold)
    return 0


cdef int list_candidates(Survey* survey, Trace* trace, Labelling* job) except -1 nogil:
    cdef const Strip* strip = &survey.strip
    cdef double slack = 0
    cdef int i, index
    lay_strip(survey, trace, NEAR * trace.threshold)
    recast(survey, trace)
    if trace.kind.shape.is_closed:
        slack = INFINITY if coverage_of(trace) > WHOLLY else trace.threshold
    for i in range(strip.count):
        if trace.low - slack <= strip.place[i] <= trace.high + slack:
            index = survey.tree.index[strip.member[i]]
            while index >= 0:
                (<Candidate*>append(&job.candidates, sizeof(Candidate)))[0] = Candidate(
                    strip.x[i], strip.y[i], index, False
                )
                index = job.next_copy[index]
    return 0


cdef void measure(
    const Labelling* job, Py_ssize_t k, const Trace* trace, Strip* band
) noexcept nogil:
    """Put a shape's candidates in the band, with their residuals."""
    cdef const Candidate* points = candidates_of(job, k)
    cdef int i
    band.count = job.starts[k + 1] - job.starts[k] if trace.held else 0
    for i in range(band.count):
        band.x[i], band.y[i] = points[i].x, points[i].y
    find_residuals(trace, band)


cdef int drop_redundant(Survey* survey, Labelling* job) except -1 nogil:
    """Dissolve each shape whose points mostly lie in the bands of fuller ones that fit as well."""
    cdef Strip* band = &survey.band
    cdef Candidate* points
    cdef Trace* trace
    cdef Trace* other
    cdef int inside, shared, turn, label
    cdef Py_ssize_t k, i
    for turn in range(2):  # note the fullest shape at each point, then judge by that
        for k in range(survey.traces.count):
            trace, points = trace_at(survey, k), candidates_of(job, k)
            measure(job, k, trace, band)
            inside = shared = 0
            for i in range(band.count):
                if not fabs(band.residual[i]) <= trace.threshold:
                    continue
                label = job.labels[points[i].index]
                other = NULL if label == FREE else trace_at(survey, label)
                inside += 1
                if turn:
                    shared += other != trace and other.sigma < 2 * trace.sigma
                elif other == NULL or other.count < trace.count:
                    job.labels[points[i].index] = k
            if shared > MOSTLY * inside:
                trace.held = 0
    return 0


cdef void assign(Survey* survey, Labelling* job) noexcept nogil:
    cdef Strip* band = &survey.band
    cdef const Candidate* points = candidates_of(job, 0)
    cdef const Trace* trace
    cdef double distance
    cdef Py_ssize_t k, i
    for i in range(job.candidates.count):
        job.labels[points[i].index], job.distances[points[i].index] = -1, INFINITY
    for k in range(survey.traces.count):
        trace, points = trace_at(survey, k), candidates_of(job, k)
        measure(job, k, trace, band)
        for i in range(band.count):
            distance = fabs(band.residual[i])
            if distance <= trace.threshold and distance < job.distances[points[i].index]:
                job.labels[points[i].index], job.distances[points[i].index] = k, distance


cdef bint take_own(Labelling* job, Py_ssize_t k, Strip* band) noexcept nogil:
    """Copy a shape's points to the band; return whether they have changed."""
    cdef Candidate* points = candidates_of(job, k)
    cdef bint changed = False
    cdef bint is_own
    cdef int count = 0
    cdef Py_ssize_t i
    for i in range(job.starts[k + 1] - job.starts[k]):
        is_own = job.labels[points[i].index] == k
        changed |= is_own != points[i].is_own
        points[i].is_own, band.x[count], band.y[count] = is_own, points[i].x, points[i].y
        count += is_own
    band.count = count
    return changed


cdef void describe_extent(const Trace* trace, Strip* band, double* extent) noexcept nogil:
    cdef int first = 0
    cdef int last = 0
    cdef int i
    if trace.kind.shape.is_closed:
        extent[0] = coverage_of(trace)
        return
    find_places(trace, band)
    for i in range(band.count):
        first = i if band.place[i] < band.place[first] else first
        last = i if band.place[i] > band.place[last] else last
    trace.kind.shape.project(&trace.model, band.x[first], band.y[first], extent)
    trace.kind.shape.project(&trace.model, band.x[last], band.y[last], extent + 2)


cdef int refit(Survey* survey, Labelling* job, Py_ssize_t k) except -1 nogil:
    """Fit a shape that is sought to the band, or dissolve it. Its rivals stay as they are."""
    cdef Trace* trace = trace_at(survey, k)
    cdef Options options = trace.kind.options
    cdef Fit* fit = &job.fits[k]
    cdef Points own
    fit.status = Status.TOO_FEW
    if survey.band.count >= trace.kind.shape.parameters + 2:
        options.draft = False
        view_strip(&survey.band, survey.band.count, &own)
        fit.status = trace.kind.shape.fit(&own, &options, fit)
    if fit.status:
        trace.held = 0
        return 0
    trace.model = fit.model
    fit.threshold = trace.threshold
    widen_errors(&trace.kind.shape, &own, 0.5 * (trace.high - trace.low), fit)
    fit.flags |= TESTED | SIGNIFICANT
    describe_extent(trace, &survey.band, job.extents + 4 * k)
    return 0


cdef int label_points(Survey* survey, Labelling* job) except -1 nogil:
    cdef bint changed = True
    cdef Trace* trace
    cdef Py_ssize_t k
    cdef int turn = 0
    for k in range(survey.traces.count):
        job.fits[k].status, job.starts[k] = Status.TOO_FEW, job.candidates.count
        if trace_at(survey, k).held:
            list_candidates(survey, trace_at(survey, k), job)
        if k % 64 == 63:
            check_interrupt()
    job.starts[survey.traces.count] = job.candidates.count
    drop_redundant(survey, job)
    while changed and turn < MOST_RELABELLINGS:
        changed, turn = False, turn + 1
        assign(survey, job)
        for k in range(survey.traces.count):
            trace = trace_at(survey, k)
            if trace.held and trace.kind == survey.sought and take_own(job, k, &survey.band):
                changed = True
                refit(survey, job, k)
            if k % 64 == 63:
                check_interrupt()
    return 0
