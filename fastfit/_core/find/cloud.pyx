"""Every shape from one set of points: check the options, copy the input, search it and label it."""

import numpy as np

cimport numpy as cnp
from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.math cimport INFINITY, isfinite
from libc.stdint cimport int32_t
from libc.stdlib cimport free
from libc.string cimport memset

from fastfit._core.shapes.columns import FIT

from fastfit._core.base.arguments cimport (
    choose_radius,
    choose_robust,
    omits_nan,
    positive_number,
    whole_number,
)
from fastfit._core.base.lists cimport List
from fastfit._core.base.random cimport add_to_hash
from fastfit._core.base.types cimport Fit, Options, Points, Status, default_options
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.data.faults cimport raise_fault
from fastfit._core.data.inputs cimport view_points
from fastfit._core.data.points cimport Buffer, Extent, find_extent, precision, read_in_place
from fastfit._core.find.finder cimport find_traces
from fastfit._core.find.labelling cimport Labelling, label_points
from fastfit._core.find.survey cimport FREE, Kind, Memory, Survey, is_bounded
from fastfit._core.find.tree cimport LEAF, Strip, Tree
from fastfit._core.shapes.descriptor cimport Describer, Descriptor, Shape
from fastfit._kernels.point_table cimport BLOCK, UNWEIGHTED, WIDEST, Block, X, Y
from libc.stdint cimport uint64_t

cnp.import_array()

# More would take many minutes and gigabytes; no scan's slice comes near it.
cdef Py_ssize_t MOST_POINTS = 100_000_000


cdef struct Arena:
    # One allocation, dealt out in turn. With no `memory` it only adds up the sizes.
    char* memory
    size_t used


cdef void* room(Arena* arena, Py_ssize_t count, size_t size) noexcept:
    """Take an array with padding for the kernels. Pages that are never touched cost nothing."""
    cdef size_t start = arena.used
    arena.used += ((count + WIDEST) * size + 63) // 64 * 64
    return <void*>(<size_t>arena.memory + start)


cdef inline double* doubles(Arena* arena, Py_ssize_t count) noexcept:
    return <double*>room(arena, count, sizeof(double))


cdef inline int32_t* integers(Arena* arena, Py_ssize_t count) noexcept:
    return <int32_t*>room(arena, count, sizeof(int32_t))


cdef Tree tree_room(Arena* arena, Py_ssize_t count) noexcept:
    cdef Py_ssize_t nodes = 4 * count // LEAF + 2
    return Tree(
        0, 0, doubles(arena, count), doubles(arena, count), integers(arena, count),
        doubles(arena, nodes), doubles(arena, nodes), doubles(arena, nodes),
    )


cdef Strip strip_room(Arena* arena, Py_ssize_t count) noexcept:
    return Strip(
        0, integers(arena, count), doubles(arena, count), doubles(arena, count),
        doubles(arena, count), doubles(arena, count),
    )


cdef int32_t* deal_room(Arena* arena, Py_ssize_t count, Survey* survey, Tree* rest) noexcept:
    """Give the survey its arrays, and return one more for the chains of copies."""
    survey.tree, rest[0] = tree_room(arena, count), tree_room(arena, count)
    survey.strip, survey.band = strip_room(arena, count), strip_room(arena, count)
    survey.sorted, survey.spare = doubles(arena, count), doubles(arena, count)
    survey.owner = integers(arena, count)
    survey.memory = <Memory*>room(arena, count, sizeof(Memory))
    return integers(arena, count)


cdef int copy_distinct(const Points* points, Survey* survey, int32_t* next_copy) except -1 nogil:
    """Copy the points into the tree, each once: copies are no evidence, but are labelled alike."""
    cdef Tree* tree = &survey.tree
    cdef int32_t* slots = <int32_t*>survey.spare  # a hash table, at most half full
    cdef uint64_t size = 2 * points.count
    cdef Py_ssize_t start = 0
    cdef Buffer buffer
    cdef Block block
    cdef uint64_t slot
    cdef double x, y
    cdef int i, known
    memset(slots, 255, size * sizeof(int32_t))
    while start < points.count:
        read_in_place(points, start, &buffer, &block)
        for i in range(block.count):
            x, y = block.values[X][i], block.values[Y][i]
            if not (isfinite(x) and isfinite(y)):
                continue
            slot = (add_to_hash(add_to_hash(0, x), y) >> 32) * size >> 32
            while slots[slot] >= 0 and (tree.x[slots[slot]] != x or tree.y[slots[slot]] != y):
                slot = slot + 1 if slot + 1 < size else 0
            if slots[slot] < 0:
                slots[slot] = tree.count
                tree.x[tree.count], tree.y[tree.count], tree.index[tree.count] = x, y, -1
                tree.count += 1
            known = slots[slot]
            next_copy[start + i], tree.index[known] = tree.index[known], start + i
        start += BLOCK
        check_interrupt()
    memset(survey.owner, FREE, tree.count * sizeof(int32_t))
    memset(survey.memory, 0, tree.count * sizeof(Memory))
    return 0


cdef Kind* add_kind(Survey* survey, Describer describe, const Options* options) noexcept:
    cdef Kind* kind = &survey.kinds[survey.kind_count]
    kind.options = options[0]
    kind.options.draft = True
    describe(options, UNWEIGHTED, &kind.shape)
    kind.simpler = kind.richer = NULL
    if survey.kind_count:
        survey.kinds[survey.kind_count - 1].richer = kind
    survey.kind_count += 1
    return kind


cdef Kind* add_kinds(
    Survey* survey, Describer describe, Describer sought, const Options* options
) noexcept:
    """List a shape after its simpler rivals. One with bounds on its size also has its free self."""
    cdef const Kind* simpler = NULL
    cdef Options plain
    cdef Shape shape
    cdef Kind* kind
    default_options(&plain)
    describe(&plain, UNWEIGHTED, &shape)
    if shape.simpler != NULL:
        simpler = add_kinds(survey, shape.simpler, sought, options)
    kind = add_kind(survey, describe, options if describe == sought else &plain)
    kind.simpler, kind.rank = simpler, simpler.rank + 1 if simpler != NULL else 0
    kind.is_sampled = kind.rank < 2 or describe == sought
    if describe == sought:
        survey.sought = kind
    if is_bounded(kind):
        kind = add_kind(survey, describe, &plain)
        kind.simpler, kind.rank, kind.is_sampled = simpler, survey.sought.rank, True
    return kind


cdef tuple report(Survey* survey, const int32_t* next_copy, Py_ssize_t size, most):
    """Settle the labels, and return the shapes sought, the fullest first."""
    cdef Py_ssize_t count = survey.traces.count
    cdef cnp.ndarray fits = np.zeros(count, FIT)
    cdef cnp.ndarray extents = np.zeros((count, 4))
    cdef cnp.ndarray starts = np.empty(count + 1, np.intp)
    cdef cnp.ndarray labels = np.empty(size, np.int32)
    cdef Labelling job = Labelling(
        next_copy, <int32_t*>cnp.PyArray_DATA(labels), survey.sorted, <Fit*>cnp.PyArray_DATA(fits),
        <double*>cnp.PyArray_DATA(extents), <Py_ssize_t*>cnp.PyArray_DATA(starts), List(NULL, 0, 0),
    )
    cdef Py_ssize_t i, k
    try:
        with nogil:
            memset(job.labels, FREE, size * sizeof(int32_t))
            label_points(survey, &job)
    finally:
        free(job.candidates.items)
    ranked = sorted([(-job.fits[k].n, k) for k in range(count) if job.fits[k].status == Status.OK])
    order = [pair[1] for pair in ranked[:most]]
    for k in range(count):  # `starts` now becomes each trace's row
        job.starts[k] = FREE
    for i, k in enumerate(order):
        job.starts[k] = i
    for i in range(size):
        if job.labels[i] != FREE:
            job.labels[i] = job.starts[job.labels[i]]
    rows = np.array(order, np.intp)
    return fits.take(rows), labels, extents.take(rows, 0)


def find_shapes(
    Descriptor sought, Descriptor richest, x, y, radius, threshold, most, max_gap, nan_policy,
    seed, /,
):
    """Return the fits, each point's row, and each shape's extent. `richest` leads to the rivals."""
    cdef Arena arena = Arena(NULL, 0)
    cdef int32_t* next_copy
    cdef Options options
    cdef Extent extent
    cdef Survey survey
    cdef Points points
    cdef Tree rest
    memset(&survey, 0, sizeof(Survey))
    default_options(&options)
    choose_radius(&options, radius)
    choose_robust(&options, True, threshold, seed)
    if max_gap is not None:
        survey.max_gap = INFINITY if max_gap == INFINITY else positive_number(max_gap, "max_gap")
    if most is not None:
        most = whole_number(most, f"max_{sought.name}s", 0, PY_SSIZE_T_MAX)
    _alive = view_points(x, y, &points)
    points.omit = omits_nan(nan_policy)
    if points.count > MOST_POINTS:
        raise ValueError(f"at most {MOST_POINTS:,} points can be searched, not {points.count:,}")
    if find_extent(&points, &extent):
        raise_fault(&points, "")
    survey.threshold, survey.random = options.threshold, options.seed
    survey.precision = max(precision(&points.values[X]), precision(&points.values[Y]))
    add_kinds(&survey, richest.describe, sought.describe, &options)
    deal_room(&arena, points.count, &survey, &rest)
    memory = np.empty(arena.used, np.uint8)
    arena = Arena(<char*>cnp.PyArray_DATA(memory), 0)
    next_copy = deal_room(&arena, points.count, &survey, &rest)
    try:
        with nogil:
            copy_distinct(&points, &survey, next_copy)
            if survey.tree.count:
                find_traces(&survey, &rest)
        return report(&survey, next_copy, points.count, most)
    finally:
        free(survey.traces.items)
