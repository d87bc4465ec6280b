"""Every shape from one set of points: copy the input, run the finder, and label the points."""

import numpy as np

cimport numpy as cnp
from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.math cimport INFINITY, M_PI, fabs, isfinite
from libc.stdint cimport int32_t, uint8_t
from libc.stdlib cimport free
from libc.string cimport memcmp, memcpy, memset

from fastfit._core.shapes.columns import FIT

from fastfit._core.base.arguments cimport (
    choose_radius,
    choose_robust,
    omits_nan,
    positive_number,
    whole_number,
)
from fastfit._core.base.lists cimport List
from fastfit._core.base.types cimport (
    SIGNIFICANT,
    TESTED,
    Fit,
    Options,
    Points,
    Status,
    default_options,
)
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.data.faults cimport raise_fault
from fastfit._core.data.inputs cimport view_points
from fastfit._core.data.points cimport Buffer, read_in_place
from fastfit._core.find.finder cimport find_traces, trace_at
from fastfit._core.find.old.fit cimport allow_for_truncation
from fastfit._core.find.old.judge cimport Problem
from fastfit._core.find.old.pool cimport Pool, fill_pool
from fastfit._core.find.old.posing cimport pose
from fastfit._core.find.old.repeats cimport flag_first_copies, repeats_mislead
from fastfit._core.find.old.resolution cimport allow_for_patches, allow_for_ruling
from fastfit._core.find.trace cimport Survey, Trace, choose, choose_band, follow
from fastfit._core.find.tree cimport LEAST_LEAF, Node, Strip, Tree
from fastfit._core.shapes.circle.descriptor cimport describe_circle
from fastfit._core.shapes.descriptor cimport Describer, Resolution, Shape
from fastfit._core.shapes.line.descriptor cimport describe_line
from fastfit._kernels.point_table cimport BLOCK, PADDED, Block, Model, X, Y

cnp.import_array()

# More would take many minutes and gigabytes; no scan's slice comes near it.
cdef Py_ssize_t MOST_POINTS = 100_000_000
# Labelling and refitting by turns settles in two or three.
cdef int MOST_RELABELLINGS = 12
# An exact line of pixels shares its neighbourhood with others, and meets them at its corners.
cdef double EXACT_SHARE = 0.3
cdef int CORNERS = 2
# Errors under this share of the scene come from arithmetic, and must not cut a shape into pieces.
cdef double FINEST_NOISE = 1e-8
# A shape is dropped unless this share of its points lie in no fuller shape's band.
cdef double OWN_SHARE = 0.35


cdef void* room(list owner, Py_ssize_t count, size_t size) except NULL:
    """Allocate with padding for the kernels. Pages that are never touched cost nothing."""
    owner.append(np.empty((count + PADDED - BLOCK) * size, np.uint8))
    return cnp.PyArray_DATA(owner[len(owner) - 1])


cdef list make_room(Survey* survey, Py_ssize_t count):
    cdef list owner = []
    survey.tree = Tree(
        0, 0, <double*>room(owner, count, 8), <double*>room(owner, count, 8),
        <int32_t*>room(owner, count, 4), <uint8_t*>room(owner, count, 1),
        <uint8_t*>room(owner, count, 1), <Node*>room(owner, 2 * count // LEAST_LEAF, sizeof(Node)),
    )
    survey.strip = Strip(
        0, <int32_t*>room(owner, count, 4), <double*>room(owner, count, 8),
        <double*>room(owner, count, 8), <double*>room(owner, count, 8),
        <double*>room(owner, count, 8), <uint8_t*>room(owner, count, 1),
        <double*>room(owner, count, 8), <double*>room(owner, count, 8),
    )
    survey.cover = <float*>room(owner, count, sizeof(float))
    return owner


cdef void copy_points(const Points* points, Tree* tree) noexcept nogil:
    cdef Py_ssize_t start = 0
    cdef Buffer buffer
    cdef Block block
    cdef int i
    while start < points.count:
        read_in_place(points, start, &buffer, &block)
        for i in range(block.count):
            tree.x[tree.count] = block.values[X][i]
            tree.y[tree.count] = block.values[Y][i]
            tree.index[tree.count] = start + i
            tree.count += isfinite(block.values[X][i]) and isfinite(block.values[Y][i])
        start += BLOCK
    memset(tree.free, 1, tree.count)
    memset(tree.seeding, 1, tree.count)


cdef void set_repeats_aside(Tree* tree) noexcept nogil:
    """The nodes are not built yet, and have more than the room that this needs."""
    flag_first_copies(tree.x, tree.y, tree.count, <int32_t*>tree.nodes, tree.free)
    memcpy(tree.seeding, tree.free, tree.count)


cdef struct Labelling:
    List traces
    int32_t* labels  # by position in the tree
    double* distances  # of each point from its shape
    Fit* fits
    double* ends  # for each trace: a line's two ends, or a circle's coverage


cdef void assign(Survey* survey, Labelling* job) noexcept nogil:
    """Give each point to the nearest shape whose band holds it."""
    cdef const Strip* strip = &survey.strip
    cdef Trace* trace
    cdef Points unused
    cdef int k, i, member, count, own
    for i in range(survey.tree.count):
        job.labels[i], job.distances[i] = -1, INFINITY
    for k in range(job.traces.count):
        trace = trace_at(&job.traces, k)
        if job.fits[k].status or not follow(survey, trace):
            continue
        count = choose(survey, trace, trace.band.threshold, &unused)
        own = 0
        for i in range(strip.count):
            own += strip.chosen[i] & (job.labels[strip.member[i]] < 0)
        if own < max(OWN_SHARE * count, trace.problem.shape.sample_size + 2.0):
            continue
        for i in range(strip.count):
            member = strip.member[i]
            if strip.chosen[i] and fabs(strip.residual[i]) < job.distances[member]:
                job.labels[member], job.distances[member] = k, fabs(strip.residual[i])


cdef void describe_ends(const Strip* strip, const Trace* trace, double* ends) noexcept nogil:
    cdef const Model* line = &trace.band.model
    cdef double low = INFINITY
    cdef double high = -INFINITY
    cdef double place
    cdef int i
    if trace.problem.shape.is_closed:
        ends[0] = min(trace.length / (2 * M_PI * line.level), 1.0)
        return
    for i in range(strip.count):
        if strip.chosen[i]:
            place = line.normal_y * (strip.x[i] - line.x) - line.normal_x * (strip.y[i] - line.y)
            low, high = min(low, place), max(high, place)
    for i in range(2):
        place = high if i else low
        ends[2 * i] = line.x + (line.level * line.normal_x + place * line.normal_y)
        ends[2 * i + 1] = line.y + (line.level * line.normal_y - place * line.normal_x)


cdef int refit_all(Survey* survey, Labelling* job) except -1 nogil:
    """Fit each shape to its own points; return whether any moved."""
    cdef Strip* strip = &survey.strip
    cdef bint moved = False
    cdef Trace* trace
    cdef Points own
    cdef Fit* fit
    cdef int k, i
    for k in range(job.traces.count):
        trace, fit = trace_at(&job.traces, k), &job.fits[k]
        if fit.status:
            continue
        choose_band(survey, trace, trace.band.threshold, &own)
        for i in range(strip.count):
            strip.chosen[i] = job.labels[strip.member[i]] == k
        fit.status = trace.problem.shape.fit(&own, &trace.problem.options, fit)
        if fit.n < trace.problem.shape.sample_size + 2:
            fit.status = Status.TOO_FEW
        moved |= fit.status != 0 or memcmp(&fit.model, &trace.band.model, sizeof(Model)) != 0
        if fit.status == Status.OK:
            trace.band.model = fit.model
            allow_for_truncation(fit, trace.band.threshold)
            fit.flags |= TESTED | SIGNIFICANT
            describe_ends(strip, trace, job.ends + 4 * k)
        if k % 64 == 63:
            check_interrupt()
    return moved


cdef tuple label(Survey* survey, List traces, const Problem* sought, Py_ssize_t size, most):
    """Settle the labels, and return the sought shapes, best first."""
    cdef int count = survey.tree.count
    cdef cnp.ndarray records = np.zeros(traces.count, FIT)
    cdef cnp.ndarray ends = np.zeros((traces.count, 4))
    cdef cnp.ndarray found = np.full(count, -1, np.int32)
    cdef list owner = []
    cdef Labelling job = Labelling(
        traces, <int32_t*>cnp.PyArray_DATA(found), <double*>room(owner, count, 8),
        <Fit*>cnp.PyArray_DATA(records), <double*>cnp.PyArray_DATA(ends),
    )
    cdef cnp.ndarray labels = np.full(size, -1, np.int32)
    cdef cnp.ndarray rows = np.full(traces.count + 1, -1, np.int32)
    cdef int32_t* out = <int32_t*>cnp.PyArray_DATA(labels)
    cdef const int32_t* row_of = <const int32_t*>cnp.PyArray_DATA(rows) + 1
    cdef int _, i
    memset(survey.tree.free, 1, count)
    with nogil:
        for _ in range(MOST_RELABELLINGS if traces.count else 0):
            assign(survey, &job)
            if not refit_all(survey, &job):
                break
    ranked = sorted([
        (-job.fits[i].n, i)
        for i in range(traces.count)
        if trace_at(&traces, i).problem == sought and job.fits[i].status == Status.OK
    ])
    order = np.array([pair[1] for pair in ranked[:most]], np.intp)
    rows[order + 1] = np.arange(len(order))
    for i in range(count):
        out[survey.tree.index[i]] = row_of[job.labels[i]]
    return records[order], labels, ends[order]


cdef void pose_both(
    const Points* points, const Block* pool, const Options* options, Describer describe,
    Describer describe_rival, Problem* sought, Problem* rival,
) noexcept nogil:
    cdef Resolution* grid = &sought.scene.resolution
    cdef Shape shape
    describe(options, points.extras, &shape)
    pose(&shape, points, pool, options, sought)
    if not options.threshold:
        allow_for_patches(pool.values[X], pool.values[Y], pool.count, grid)
        allow_for_ruling(pool.values[X], pool.values[Y], pool.count, grid)
        grid.rounding_x = max(grid.rounding_x, FINEST_NOISE * sought.scene.reach)
        grid.rounding_y = max(grid.rounding_y, FINEST_NOISE * sought.scene.reach)
    sought.exact_share, sought.near_misses = EXACT_SHARE, CORNERS
    rival[0] = sought[0]  # both measure true distances, so they share the scene
    default_options(&rival.options)
    rival.options.threshold = options.threshold
    describe_rival(&rival.options, points.extras, &rival.shape)


cdef tuple find(
    x, y, Options* options, Describer describe, Describer describe_rival, double max_gap, most,
    nan_policy,
):
    cdef List traces = List(NULL, 0, 0)
    cdef Problem sought, rival
    cdef Survey survey
    cdef Points points
    cdef Pool pool
    _alive = view_points(x, y, &points)
    points.omit = omits_nan(nan_policy)
    if points.count > MOST_POINTS:
        raise ValueError(f"at most {MOST_POINTS:,} points can be searched, not {points.count:,}")
    survey.max_gap, survey.random = max_gap, options.seed
    if fill_pool(&points, &survey.random, &pool):
        raise_fault(&points, "")
    _owner = make_room(&survey, points.count)
    try:
        with nogil:
            copy_points(&points, &survey.tree)
            if survey.tree.count:
                pose_both(&points, &pool.block, options, describe, describe_rival, &sought, &rival)
                if repeats_mislead(&sought.scene):
                    set_repeats_aside(&survey.tree)
                find_traces(&survey, &sought, &rival, &traces)
        return label(&survey, traces, &sought, points.count, most)
    finally:
        free(traces.items)


cdef object limit(object value, str name):
    return None if value is None else whole_number(value, name, 0, PY_SSIZE_T_MAX)


def find_lines(x, y, threshold, max_lines, max_gap, nan_policy, seed, /):
    cdef Options options
    cdef double gap = 0
    if max_gap is not None:
        gap = INFINITY if max_gap == INFINITY else positive_number(max_gap, "max_gap")
    default_options(&options)
    choose_robust(&options, True, threshold, seed)
    most = limit(max_lines, "max_lines")
    return find(x, y, &options, describe_line, describe_circle, gap, most, nan_policy)


def find_circles(x, y, radius, threshold, max_circles, nan_policy, seed, /):
    cdef Options options
    default_options(&options)
    choose_radius(&options, radius)
    choose_robust(&options, True, threshold, seed)
    most = limit(max_circles, "max_circles")
    return find(x, y, &options, describe_circle, describe_line, 0, most, nan_policy)
