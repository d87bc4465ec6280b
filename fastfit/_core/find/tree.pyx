"""Split a cloud into neighbourhoods of every size, and collect the points near a model.

The cuts are random, so a shape that one tree cuts badly lies whole in a node of the next.
"""

from libc.math cimport fabs, hypot

from fastfit._core.base.random cimport random_below
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.data.points cimport kernels, pair_block
from fastfit._core.find.old.pool cimport quantile
from fastfit._kernels.point_table cimport BLOCK, PADDED, Block

# A node of this many points is cheaper to scan than to descend.
cdef int SCANNED = 160

cdef enum:
    TRIED_CHORDS = 4  # the longest gives the direction to cut across
    TRIED_PIVOTS = 15  # whose median gives the place


cdef struct Box:
    double left, right, bottom, top


cdef int cut(Tree* tree, int start, int stop, uint64_t* random) noexcept nogil:
    """Reorder the points about a line near their middle; return where the second side starts."""
    cdef double* x = tree.x
    cdef double* y = tree.y
    cdef double pivots[TRIED_PIVOTS]
    cdef double along_x = 1
    cdef double along_y = 0
    cdef double longest = 0
    cdef int count = stop - start
    cdef int least = max(<int>LEAST_LEAF, count // 8)  # bounds the depth, whatever the points
    cdef int below = start
    cdef double size, pivot
    cdef bint is_below
    cdef int _, i, j
    for _ in range(TRIED_CHORDS):
        i, j = start + random_below(random, count), start + random_below(random, count)
        size = fabs(x[i] - x[j]) + fabs(y[i] - y[j])
        if size > longest:
            longest, along_x, along_y = size, (x[i] - x[j]) / size, (y[i] - y[j]) / size
    for i in range(TRIED_PIVOTS):
        j = start + random_below(random, count)
        pivots[i] = along_x * x[j] + along_y * y[j]
    pivot = quantile(pivots, TRIED_PIVOTS, 0.5)
    for i in range(start, stop):
        is_below = along_x * x[i] + along_y * y[i] < pivot
        x[i], x[below] = x[below], x[i]
        y[i], y[below] = y[below], y[i]
        tree.index[i], tree.index[below] = tree.index[below], tree.index[i]
        tree.free[i], tree.free[below] = tree.free[below], tree.free[i]
        tree.seeding[i], tree.seeding[below] = tree.seeding[below], tree.seeding[i]
        below += is_below
    return min(max(below, start + least), stop - least)


cdef int add_node(Tree* tree, int start, int stop, uint64_t* random, Box* box) except -1 nogil:
    cdef Node* node = &tree.nodes[tree.node_count]
    cdef Box other
    cdef int middle
    tree.node_count += 1
    node.start, node.stop, node.second = start, stop, 0
    if stop - start <= LEAF:
        box[0] = Box(tree.x[start], tree.x[start], tree.y[start], tree.y[start])
        kernels.span(tree.x + start, stop - start, &box.left, &box.right)
        kernels.span(tree.y + start, stop - start, &box.bottom, &box.top)
    else:
        if stop - start > 64 * BLOCK:
            check_interrupt()
        middle = cut(tree, start, stop, random)
        add_node(tree, start, middle, random, box)
        node.second = tree.node_count
        add_node(tree, middle, stop, random, &other)
        box[0] = Box(
            min(box.left, other.left), max(box.right, other.right),
            min(box.bottom, other.bottom), max(box.top, other.top),
        )
    node.bound.x = 0.5 * box.left + 0.5 * box.right
    node.bound.y = 0.5 * box.bottom + 0.5 * box.top
    node.bound.radius = hypot(box.right - node.bound.x, box.top - node.bound.y)
    return 0


cdef int build_tree(Tree* tree, uint64_t random) except -1 nogil:
    """`tree.nodes` needs room for 2 count / LEAST_LEAF + 1."""
    cdef Box box
    tree.node_count = 0
    return add_node(tree, 0, tree.count, &random, &box)


cdef struct Query:
    const Tree* tree
    const Shape* shape
    const Model* model
    double width
    Disc around


cdef void scan(const Query* query, const Node* node, Strip* strip) noexcept nogil:
    cdef const double* x = query.tree.x
    cdef const double* y = query.tree.y
    cdef Block block = pair_block(x + node.start, y + node.start, node.stop - node.start)
    cdef double residuals[PADDED]
    cdef int count = strip.count
    cdef int i
    query.shape.residuals(&block, query.model, residuals)
    for i in range(node.start, node.stop):
        strip.member[count] = i
        strip.residual[count] = residuals[i - node.start]
        count += fabs(residuals[i - node.start]) <= query.width
    for i in range(strip.count, count):
        strip.x[i] = x[strip.member[i]]
        strip.y[i] = y[strip.member[i]]
    strip.count = count


cdef void visit(const Query* query, const Node* node, Strip* strip) noexcept nogil:
    cdef Block centre = pair_block(&node.bound.x, &node.bound.y, 1)
    cdef Disc around = query.around
    cdef double apart = max(fabs(node.bound.x - around.x), fabs(node.bound.y - around.y))
    cdef double radius = 1.001 * node.bound.radius  # room for rounding
    cdef double residual[8]
    if apart > radius + around.radius:
        return
    query.shape.residuals(&centre, query.model, residual)
    if fabs(residual[0]) > radius + query.width and fabs(residual[0]) < 1e150:  # else it overflowed
        return
    if node.stop - node.start <= SCANNED:
        scan(query, node, strip)
    else:
        visit(query, node + 1, strip)
        visit(query, query.tree.nodes + node.second, strip)


cdef void gather(
    const Tree* tree, const Shape* shape, const Model* model, double width, Disc around,
    Strip* strip,
) noexcept nogil:
    """Collect the points within `width` of the model: all that lie in the disc, and some others."""
    cdef Query query = Query(tree, shape, model, width, around)
    strip.count = 0
    visit(&query, tree.nodes, strip)
