"""Cut chains into circular arcs, and make seeds of loops, of single arcs and of pairs."""

from libc.math cimport M_PI, fabs, sqrt

from fastfit._core.base.lists cimport append
from fastfit._core.image.detect.seeds cimport MOST_ANCHORS, fit_anchors
from fastfit._core.image.edges.chains cimport agreement
from fastfit._core.image.measure.outlines cimport ovality
from fastfit._core.shapes.circle.algebraic cimport circle_through
from fastfit._kernels.pixel_table cimport Edge, Outline
from fastfit._kernels.point_table cimport Model

# The radius of curvature of a corner once it is smoothed.
cdef double CORNER_RADIUS = 1.8
# Cosines of angles between normals. An arc is first tried on a stretch of chain whose normal turns
# by 26 degrees, or by 11 at the chain's end. Its normals must lie within 30 degrees of its radii.
cdef float FIRST_TURN = 0.9
cdef float LEAST_TURN = 0.98
cdef float RADIAL = 0.87
# An arc's circle is solved again each time that it grows by this factor.
cdef float GROWTH = 1.3
# The mean distance between the edges of a chain.
cdef double STEP = 1.11
# An arc fixes its circle well enough to be a seed if it turns by this many radians. Two arcs of one
# circle need half as much between them.
TELLING_TURN = 2
# A flatter arc also does, if it is this many pixels long and its middle stands this many pixels
# from its chord.
cdef double SHORTEST_ALONE = 12
cdef double TELLING_SAGITTA = 3
# A normal fixes a conic as well as would a second point this many pixels along the tangent.
cdef double LEVER = 3


cdef inline double tolerance(double radius) noexcept nogil:
    """Return how far a seed's edges may lie from it. A rougher edge is met on a coarser level."""
    return min(0.3 + 0.03 * radius, 1.5)


cdef inline Facet facet_of(const Chain* chain, int index) noexcept nogil:
    cdef const Edge* edge = &chain.edges[index]
    return Facet(
        <double>edge.x + chain.left, <double>edge.y + chain.top, edge.normal_x, edge.normal_y
    )


cdef inline float outwardness(const Edge* edge, const Model* circle) noexcept nogil:
    return <float>((edge.x - circle.x) * edge.normal_x + (edge.y - circle.y) * edge.normal_y)


cdef bint anchor_loop(const Chain* chain, Seed* seed) noexcept nogil:
    """Give a seed its anchors on a whole chain, if that comes most of the way round."""
    cdef const Edge* first = chain.edges
    cdef const Edge* last = chain.edges + chain.length - 1
    cdef double turning = 0
    cdef int k, index
    seed.length = STEP * chain.length
    if chain.length < MOST_ANCHORS or (
        (first.x - last.x) ** 2 + (first.y - last.y) ** 2 > (seed.length / 2) ** 2
    ):
        return False
    seed.count, seed.error, seed.strength = MOST_ANCHORS, 0, 0
    for k in range(MOST_ANCHORS):
        index = <unsigned int>((2 * k + 1) * chain.length) // (2 * MOST_ANCHORS)
        seed.anchors[k] = facet_of(chain, index)
        last = chain.edges + index
        seed.strength += last.strength
        turning += (last.x - first.x) * last.normal_x + (last.y - first.y) * last.normal_y
    seed.strength /= MOST_ANCHORS
    seed.polarity = 1 if turning > 0 else -1
    return True


cdef bint fit_loop(Seed* seed) noexcept nogil:
    """A loop is fixed on every side, so it needs no normals and may be twice as rough as an arc."""
    return fit_anchors(seed, 0, 2 * tolerance(seed.length / (2 * M_PI)))


cdef inline bint solve(const Edge* edges, int first, int last, Model* circle) noexcept nogil:
    cdef int third = (last - first + 1) // 3
    cdef const Edge* a = edges + first
    cdef const Edge* b = edges + (first + last) // 2
    cdef const Edge* c = edges + last
    cdef double x[3]
    cdef double y[3]
    if agreement(a, c) > 0 and agreement(a, b) < 0:  # nearly closed, so the ends are too close
        b, c = a + third, c - third
    x[:] = [a.x, b.x, c.x]
    y[:] = [a.y, b.y, c.y]
    return circle_through(x, y, circle)


cdef inline bint lies_on(const Edge* edge, const Model* circle, float polarity) noexcept nogil:
    cdef double dx = edge.x - circle.x
    cdef double dy = edge.y - circle.y
    cdef double distance = sqrt(dx * dx + dy * dy)
    return (fabs(distance - circle.level) < tolerance(circle.level)) & (
        polarity * outwardness(edge, circle) > RADIAL * distance
    )


cdef inline bint is_arc(
    const Edge* edges, int first, int last, Model* circle, float* polarity
) noexcept nogil:
    cdef bint fits = True
    cdef int k
    if not solve(edges, first, last, circle) or circle.level < CORNER_RADIUS:
        return False
    polarity[0] = 1 if outwardness(edges + first, circle) > 0 else -1
    for k in range(5):
        fits &= lies_on(edges + first + (k * (last - first) + 2) // 4, circle, polarity[0])
    return fits


cdef inline int extend(
    const Chain* chain, int floor, int* first, int last, Model* circle, float polarity
) noexcept nogil:
    """Grow an arc both ways, but not back beyond `floor`; return its new last edge."""
    cdef int length, limit
    cdef Model refitted
    while True:
        length = last - first[0]
        limit = min(chain.length - 1, first[0] + <int>(GROWTH * length) + 1)
        while last < limit and lies_on(chain.edges + last + 1, circle, polarity):
            last += 1
        limit = max(floor, first[0] - <int>((GROWTH - 1) * length) - 1)
        while first[0] > limit and lies_on(chain.edges + first[0] - 1, circle, polarity):
            first[0] -= 1
        if last - first[0] == length or not solve(chain.edges, first[0], last, &refitted):
            return last
        circle[0] = refitted


cdef inline int record(
    const Chain* chain, int first, int last, const Model* circle, float polarity, List* arcs
) except -1 nogil:
    cdef Arc* arc = <Arc*>append(arcs, sizeof(Arc))
    cdef int inset = (last - first + 4) // 10  # the ends are bent by what follows them
    cdef int k, index
    arc.x, arc.y, arc.radius = circle.x + chain.left, circle.y + chain.top, circle.level
    arc.polarity, arc.length, arc.strength = polarity, STEP * (last - first), 0
    for k in range(ARC_ANCHORS):
        index = first + inset + k * (last - first - 2 * inset) // (ARC_ANCHORS - 1)
        arc.anchors[k] = facet_of(chain, index)
        arc.strength += chain.edges[index].strength / ARC_ANCHORS
    return 0


cdef int cut_into_arcs(const Chain* chain, List* arcs) except -1 nogil:
    cdef const Edge* edges = chain.edges
    cdef int floor = 0
    cdef int first = 0
    cdef int last
    cdef float polarity, cosine
    cdef Model circle
    while first + FEWEST_EDGES <= chain.length:
        last = first + FEWEST_EDGES - 1
        cosine = agreement(edges + first, edges + last)
        while cosine > FIRST_TURN and last + 1 < chain.length:
            last += 1
            cosine = agreement(edges + first, edges + last)
        if cosine > LEAST_TURN:
            break
        # The stretch may have run into a corner, so its first two thirds get a try as well.
        if not is_arc(edges, first, last, &circle, &polarity):
            last = first + (last - first) * 2 // 3
            if (
                last - first < FEWEST_EDGES
                or agreement(edges + first, edges + last) > LEAST_TURN
                or not is_arc(edges, first, last, &circle, &polarity)
            ):
                first += max(2, (last - first) // 2)
                continue
        last = extend(chain, floor, &first, last, &circle, polarity)
        record(chain, first, last, &circle, polarity, arcs)
        floor = first = last
    return 0


cdef inline void start_seed(const Arc* arc, Seed* seed) noexcept nogil:
    cdef int k
    seed.polarity, seed.strength, seed.length = arc.polarity, arc.strength, arc.length
    seed.count, seed.error = ARC_ANCHORS, 0
    for k in range(ARC_ANCHORS):
        seed.anchors[k] = arc.anchors[k]


cdef bint seed_from_arc(const Arc* arc, Seed* seed) noexcept nogil:
    """Make a seed of an arc, if it bends enough to fix its circle without a partner."""
    if arc.length < max(TELLING_TURN * arc.radius, arc.radius + FEWEST_EDGES - 1) and (
        arc.length < SHORTEST_ALONE or arc.length ** 2 / (8 * arc.radius) < TELLING_SAGITTA
    ):
        return False
    start_seed(arc, seed)
    seed.outline = Outline(arc.x, arc.y, arc.radius, 0, 0)
    return True


cdef inline bint encloses(const Arc* arc, const Arc* other) noexcept nogil:
    """Return whether the other's middle lies inside each of the arc's tangents."""
    cdef const Facet* anchor
    cdef bint inside = True
    cdef int k
    for k in range(ARC_ANCHORS):
        anchor = &arc.anchors[k]
        inside &= arc.polarity * (
            (other.anchors[1].x - anchor.x) * anchor.normal_x
            + (other.anchors[1].y - anchor.y) * anchor.normal_y
        ) < 0
    return inside


cdef bint seed_from_pair(const Arc* first, const Arc* second, Seed* seed) noexcept nogil:
    """Make a seed of two arcs, if one ellipse follows both and they are a fair part of it."""
    cdef int k
    if not encloses(first, second) & encloses(second, first):
        return False
    start_seed(first, seed)
    seed.strength = min(first.strength, second.strength)
    seed.length += second.length
    seed.count += ARC_ANCHORS
    for k in range(ARC_ANCHORS):
        seed.anchors[ARC_ANCHORS + k] = second.anchors[k]
    return fit_anchors(seed, LEVER, tolerance(seed.length / M_PI)) and (
        seed.length > TELLING_TURN * seed.outline.radius / (1 if ovality(&seed.outline) else 2)
    )
