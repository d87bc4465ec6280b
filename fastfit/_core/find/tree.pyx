"""Split a cloud into neighbourhoods of every size; collect the points in a disc or near a model."""

from libc.math cimport fabs, hypot

from fastfit._core.base.random cimport random_below
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.data.points cimport LONG_CALL, kernels, pair_block
from fastfit._kernels.dispatch cimport kernel_table
from fastfit._kernels.point_table cimport PADDED, WIDEST, Block
from libc.stdint cimport uint64_t

bands = (<const BandKernels*>kernel_table("points", "band_table"))[0]

cdef enum:
    JUMP = 3  # levels that a search descends at once, which fills a vector with nodes
    SCANNED = 256  # points, which are cheaper to scan than to descend into


cdef inline int partition(
    Tree* tree, const double* values, int start, int stop, double pivot, bint with_ties
) noexcept nogil:
    cdef double* x = tree.x
    cdef double* y = tree.y
    cdef int32_t* index = tree.index
    cdef int below = start
    cdef bint is_below
    cdef int i
    for i in range(start, stop):
        is_below = values[i] <= pivot if with_ties else values[i] < pivot
        x[i], x[below] = x[below], x[i]
        y[i], y[below] = y[below], y[i]
        index[i], index[below] = index[below], index[i]
        below += is_below
    return below


cdef void cut(Tree* tree, const double* values, int start, int middle, int stop) noexcept nogil:
    """Reorder the points so that none before `middle` has a greater value than one after it."""
    cdef uint64_t random = middle
    cdef double a, b, pivot
    cdef int below
    while start < middle < stop:
        a = values[start + random_below(&random, stop - start)]
        b = values[start + random_below(&random, stop - start)]
        pivot = max(min(a, b), min(max(a, b), values[middle]))
        below = partition(tree, values, start, stop, pivot, False)
        if below == start:
            start = partition(tree, values, start, stop, pivot, True)
        elif below > middle:
            stop = below
        else:
            start = below


cdef int add_node(Tree* tree, int level, int node) except -1 nogil:
    cdef int start = node_start(tree, level, node)
    cdef int stop = node_start(tree, level, node + 1)
    cdef double left = tree.x[start], right = left
    cdef double bottom = tree.y[start], top = bottom
    kernels.span(tree.x + start, stop - start, &left, &right)
    kernels.span(tree.y + start, stop - start, &bottom, &top)
    tree.centre_x[node], tree.centre_y[node] = 0.5 * left + 0.5 * right, 0.5 * bottom + 0.5 * top
    tree.radius[node] = 0.501 * hypot(right - left, top - bottom)  # with room for rounding
    if level < tree.depth:
        if stop - start > LONG_CALL:
            check_interrupt()
        cut(
            tree, tree.x if right - left > top - bottom else tree.y,
            start, node_start(tree, level + 1, 2 * node + 1), stop,
        )
        add_node(tree, level + 1, 2 * node)
        add_node(tree, level + 1, 2 * node + 1)
    return 0


cdef int build_tree(Tree* tree) except -1 nogil:
    """Order the points, of which there must be some. Nodes need room for 4 count / LEAF + 2."""
    tree.depth = 0
    while tree.count > LEAF << tree.depth:
        tree.depth += 1
    return add_node(tree, 0, 1)


cdef inline double apart(const Tree* tree, int node, Disc disc) noexcept nogil:
    """Return a lower bound on the distance between the centres."""
    return max(fabs(tree.centre_x[node] - disc.x), fabs(tree.centre_y[node] - disc.y))


cdef struct Query:
    const Tree* tree
    const Shape* shape
    const Model* model
    double width
    Disc around


cdef void scan(const Query* query, int start, int stop, Strip* strip) noexcept nogil:
    cdef const double* x = query.tree.x
    cdef const double* y = query.tree.y
    cdef Block block = pair_block(x + start, y + start, stop - start)
    cdef double residuals[PADDED]
    cdef int first = strip.count
    cdef int i, member
    query.shape.residuals(&block, query.model, residuals)
    strip.count += bands.list_within(
        residuals, block.count, query.width, start, strip.member + first
    )
    for i in range(first, strip.count):
        member = strip.member[i]
        strip.x[i], strip.y[i], strip.residual[i] = x[member], y[member], residuals[member - start]


cdef void visit(const Query* query, int level, int node, Strip* strip) noexcept nogil:
    cdef const Tree* tree = query.tree
    cdef int start = node_start(tree, level, node)
    cdef int stop = node_start(tree, level, node + 1)
    cdef int first = node << JUMP
    cdef double residuals[(1 << JUMP) + WIDEST]
    cdef Block centres
    cdef int child
    if stop - start <= SCANNED:
        scan(query, start, stop, strip)
        return
    centres = pair_block(tree.centre_x + first, tree.centre_y + first, 1 << JUMP)
    query.shape.residuals(&centres, query.model, residuals)
    for child in range(first, first + (1 << JUMP)):
        if apart(tree, child, query.around) > tree.radius[child] + query.around.radius:
            continue
        # A residual that overflowed says nothing.
        if not tree.radius[child] + query.width < fabs(residuals[child - first]) < 1e150:
            visit(query, level + JUMP, child, strip)


cdef void gather_strip(
    const Tree* tree, const Shape* shape, const Model* model, double width, Disc around,
    Strip* strip,
) noexcept nogil:
    """Collect the points within `width` of the model: all that lie in the disc, and some others."""
    cdef Query query = Query(tree, shape, model, width, around)
    strip.count = 0
    visit(&query, 0, 1, strip)


cdef struct Sampler:
    const Tree* tree
    Disc disc
    int stride, most, count
    int32_t* out


cdef void sample_node(Sampler* job, int level, int node) noexcept nogil:
    cdef const Tree* tree = job.tree
    cdef double per_radius, u, v
    cdef int i, stop
    if apart(tree, node, job.disc) > tree.radius[node] + job.disc.radius:
        return
    i, stop = node_start(tree, level, node), node_start(tree, level, node + 1)
    if stop - i > 2 * LEAF * job.stride:
        sample_node(job, level + 1, 2 * node)
        sample_node(job, level + 1, 2 * node + 1)
        return
    per_radius = 1 / job.disc.radius
    i = (i + job.stride - 1) // job.stride * job.stride
    while i < stop and job.count < job.most:
        u, v = (tree.x[i] - job.disc.x) * per_radius, (tree.y[i] - job.disc.y) * per_radius
        job.out[job.count] = i
        job.count += u * u + v * v <= 1
        i += job.stride
    if job.count == job.most:  # crowded: keep every other point, and go on at twice the stride
        job.count, job.stride = 0, 2 * job.stride
        for i in range(job.most):
            job.out[job.count] = job.out[i]
            job.count += i & 1


cdef int sample_disc(
    const Tree* tree, Disc disc, int stride, int most, int32_t* out
) noexcept nogil:
    """List under `most` points of the disc, evenly, and at most one in `stride`."""
    cdef Sampler job = Sampler(tree, disc, stride, most, 0, out)
    sample_node(&job, 0, 1)
    return job.count
