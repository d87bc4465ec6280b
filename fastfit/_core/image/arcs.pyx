"""Link a tile's edges into chains, cut the chains into arcs, and pair arcs of one circle."""

from libc.math cimport M_PI, fabs, sqrt
from libc.string cimport memset

from fastfit._core.base.lists cimport append
from fastfit._core.image.findings cimport distance_outside, facing_circle, ovality
from fastfit._core.shapes.circle.algebraic cimport circle_through
from fastfit._kernels.pixel_table cimport MAP_STRIDE, Outline
from fastfit._kernels.point_table cimport Model

# Neighbours whose normals are over 45 degrees apart meet at a corner.
cdef float LINKED = 0.7
cdef int FEWEST_EDGES = 6
# The radius of curvature of a corner once it is smoothed.
cdef double SMALLEST_RADIUS = 1.8
# Cosines. An arc is first tried on a stretch whose normal turns by 26 degrees, or by 11 at the end
# of a chain; and its normals lie within 15 degrees of its radii.
cdef float FIRST_TURN = 0.9
cdef float LEAST_TURN = 0.98
cdef float RADIAL = 0.965
# Its edges lie within these pixels of its circle, plus this share of the radius, up to a limit.
cdef double LEAST_TOLERANCE = 0.3
cdef double TOLERANCE_PER_RADIUS = 0.03
cdef double MOST_TOLERANCE = 1.5
# Its circle is solved again each time that it grows by this factor.
cdef float GROWTH = 1.3
# The mean distance between the edges of a chain.
cdef double STEP = 1.11
# Anchors this many radians apart, end to end, lie at thirds of the circle and fix it best.
cdef double WIDEST_ANCHORS = 4.2
# A loop is checked at this many places, which no polygon's corners match. It is given up if its
# axes are beyond 5 to 9, and taken as round if they differ by under twice this many pixels.
cdef int LOOP_CHECKS = 11
cdef double MOST_OVALITY = 0.265
cdef double LEAST_BULGE = 0.1

# An arc fixes its circle alone if it turns by a radian and these pixels, or bulges by these.
cdef double ALONE_PIXELS = 4
cdef double ALONE_SAGITTA = 3
# Two arcs join if their middles are 41 degrees apart and their normals meet to within 6 degrees,
# their bulges fit the joint circle to these pixels and this share, their anchors lie within these
# pixels of it, and they span these radians.
cdef double LEAST_OPENING = 0.5
cdef double MOST_SKEW = 0.1
cdef double SAGITTA_ERROR = 0.3
cdef double ANCHOR_ERROR = 1
cdef double JOINT_TURN = 0.7

# The neighbours that may follow an edge, likeliest first, for each octant of its direction.
cdef int STEPS[8][4]


cdef void tabulate_steps() noexcept:
    cdef int octant, ahead, aside, right, down
    for octant in range(8):
        right = -1 if octant & 1 else 1
        down = -MAP_STRIDE if octant & 2 else MAP_STRIDE
        ahead, aside = (down, right) if octant & 4 else (right, down)
        STEPS[octant][:] = [ahead, ahead + aside, aside, ahead - aside]


tabulate_steps()


cdef inline float agreement(const Edge* a, const Edge* b) noexcept nogil:
    return a.normal_x * b.normal_x + a.normal_y * b.normal_y


cdef void link(const Edge* edges, int count, const uint16_t* cells, Links* links) noexcept nogil:
    cdef const uint16_t* here
    cdef const int* steps
    cdef const Edge* edge
    cdef int i, k, following, found
    memset(links.entries, 0, count + 1)
    links.following[0] = 0
    for i in range(1, count + 1):
        edge = &edges[i]
        steps = STEPS[
            (edge.normal_y > 0)
            + 2 * (edge.normal_x < 0)
            + 4 * (edge.normal_x * edge.normal_x > edge.normal_y * edge.normal_y)
        ]
        here = cells + edge.cell
        following = 0
        for k in range(3, -1, -1):
            found = here[steps[k]]
            following = found if found else following
        following *= agreement(edge, &edges[following]) > LINKED
        links.following[i] = following
        links.entries[following] += 1


cdef struct Chain:
    const Edge* edges
    const uint16_t* order
    int length


cdef inline const Edge* at(const Chain* chain, int index) noexcept nogil:
    return &chain.edges[chain.order[index]]


cdef inline bint solve(const Chain* chain, int first, int last, Model* circle) noexcept nogil:
    cdef int third = (last - first + 1) // 3
    cdef const Edge* a = at(chain, first)
    cdef const Edge* b = at(chain, (first + last) // 2)
    cdef const Edge* c = at(chain, last)
    cdef double x[3]
    cdef double y[3]
    if agreement(a, c) > 0 and agreement(a, b) < 0:  # nearly closed, so the ends are too close
        b, c = at(chain, first + third), at(chain, last - third)
    x[:] = [a.x, b.x, c.x]
    y[:] = [a.y, b.y, c.y]
    return circle_through(x, y, circle)


cdef inline float outwardness(const Edge* edge, const Model* circle) noexcept nogil:
    return <float>((edge.x - circle.x) * edge.normal_x + (edge.y - circle.y) * edge.normal_y)


cdef inline double tolerance(double radius) noexcept nogil:
    return min(LEAST_TOLERANCE + TOLERANCE_PER_RADIUS * radius, MOST_TOLERANCE)


cdef inline bint lies_on(const Edge* edge, const Model* circle, float polarity) noexcept nogil:
    cdef double dx = edge.x - circle.x
    cdef double dy = edge.y - circle.y
    cdef double distance = sqrt(dx * dx + dy * dy)
    return (fabs(distance - circle.level) < tolerance(circle.level)) & (
        polarity * outwardness(edge, circle) > RADIAL * distance
    )


cdef inline bint is_arc(
    const Chain* chain, int first, int last, Model* circle, float* polarity
) noexcept nogil:
    cdef bint fits = True
    cdef int k
    if not solve(chain, first, last, circle) or circle.level < SMALLEST_RADIUS:
        return False
    polarity[0] = 1 if outwardness(at(chain, first), circle) > 0 else -1
    for k in range(5):
        fits &= lies_on(at(chain, first + (k * (last - first) + 2) // 4), circle, polarity[0])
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
        while last < limit and lies_on(at(chain, last + 1), circle, polarity):
            last += 1
        limit = max(floor, first[0] - <int>((GROWTH - 1) * length) - 1)
        while first[0] > limit and lies_on(at(chain, first[0] - 1), circle, polarity):
            first[0] -= 1
        if last - first[0] == length or not solve(chain, first[0], last, &refitted):
            return last
        circle[0] = refitted


cdef inline Seed* record(
    const Chain* chain, int first, int last, Outline outline, float polarity, Box box, List* arcs
) except NULL nogil:
    cdef Seed* arc = <Seed*>append(arcs, sizeof(Seed))
    cdef const Edge* edge
    cdef int k
    arc.outline = outline
    arc.outline.x += box.left
    arc.outline.y += box.top
    arc.polarity = polarity
    arc.turn = <float>(STEP * (last - first) / outline.radius)
    arc.error = 0
    arc.anchors, arc.anchors_fix_it = 3, True
    arc.strength = 0
    if arc.turn > WIDEST_ANCHORS:
        last = first + <int>((last - first) * WIDEST_ANCHORS / arc.turn)
    for k in range(3):
        edge = at(chain, first + k * (last - first) // 2)
        arc.anchor_x[k] = <double>edge.x + box.left
        arc.anchor_y[k] = <double>edge.y + box.top
        arc.strength += edge.strength / 3
    return arc


cdef int cut(const Chain* chain, Box box, List* arcs) except -1 nogil:
    cdef int floor = 0
    cdef int first = 0
    cdef int last
    cdef float polarity, cosine
    cdef Model circle
    while first + FEWEST_EDGES <= chain.length:
        last = first + FEWEST_EDGES - 1
        cosine = agreement(at(chain, first), at(chain, last))
        while cosine > FIRST_TURN and last + 1 < chain.length:
            last += 1
            cosine = agreement(at(chain, first), at(chain, last))
        if cosine > LEAST_TURN:
            break
        # The stretch may have run into a corner, so its first two thirds get a try as well.
        if not is_arc(chain, first, last, &circle, &polarity):
            last = first + (last - first) * 2 // 3
            if (
                last - first < FEWEST_EDGES
                or agreement(at(chain, first), at(chain, last)) > LEAST_TURN
                or not is_arc(chain, first, last, &circle, &polarity)
            ):
                first += max(2, (last - first) // 2)
                continue
        last = extend(chain, floor, &first, last, &circle, polarity)
        record(
            chain, first, last, Outline(circle.x, circle.y, circle.level, 0, 0), polarity, box, arcs
        )
        floor = first = last
    return 0


cdef int take_loop(const Chain* chain, Box box, List* arcs) except -1 nogil:
    """Record a closed chain that follows the ellipse of its moments; return whether it is done."""
    cdef const Edge* origin = at(chain, 0)
    cdef float area = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0
    cdef float ax = 0, ay = 0
    cdef float bx, by, cross
    cdef Outline outline
    cdef Seed* seed
    cdef int i
    for i in range(1, chain.length):  # a fan of triangles from the first edge
        bx, by = at(chain, i).x - origin.x, at(chain, i).y - origin.y
        cross = ax * by - ay * bx
        area += cross
        x += cross * (ax + bx)
        y += cross * (ay + by)
        xx += cross * (ax * ax + ax * bx + bx * bx)
        yy += cross * (ay * ay + ay * by + by * by)
        xy += cross * (ax * ay + (ax * by + ay * bx) / 2 + bx * by)
        ax, ay = bx, by
    if fabs(area) < 2 * M_PI * SMALLEST_RADIUS * SMALLEST_RADIUS:
        return True
    x, y = x / (3 * area), y / (3 * area)
    xx, xy, yy = xx / (6 * area) - x * x, xy / (6 * area) - x * y, yy / (6 * area) - y * y
    outline = Outline(
        origin.x + x, origin.y + y, sqrt(8 * (xx * yy - xy * xy) / (xx + yy)),
        (xx - yy) / (xx + yy) / 2, xy / (xx + yy),
    )
    if not (ovality(&outline) < MOST_OVALITY and outline.radius > SMALLEST_RADIUS):
        return False
    for i in range(LOOP_CHECKS):
        origin = at(chain, i * chain.length // LOOP_CHECKS)
        if fabs(distance_outside(&outline, origin.x, origin.y)) > tolerance(outline.radius):
            return False
    if ovality(&outline) * outline.radius < LEAST_BULGE:
        outline.oval_cos = outline.oval_sin = 0
    seed = record(chain, 0, chain.length - 1, outline, 1 if area > 0 else -1, box, arcs)
    seed.turn, seed.anchors_fix_it = 2 * M_PI, False
    return True


cdef int list_starts(int count, bint heads, Links* links) noexcept nogil:
    """List, without a branch, the edges that three more follow: chains' heads, or the others."""
    cdef const uint16_t* following = links.following
    cdef int listed = 0
    cdef bint wanted
    cdef int i
    for i in range(1, count + 1):
        if heads:  # but not of a side branch, which would take the main chain's tail from it
            wanted = (links.entries[i] == 0) & (links.entries[following[i]] == 1)
        else:
            wanted = links.entries[i] > 0
        links.starts[listed] = i
        listed += wanted & (following[following[following[i]]] != 0)
    return listed


cdef int find_arcs(
    const Edge* edges, int count, const uint16_t* cells, Links* links, Box box, List* arcs
) except -1 nogil:
    """Append a Seed for each arc."""
    cdef Chain chain = Chain(edges, &links.order[0], 0)
    cdef int i, index, following, sweep
    cdef bint closed
    link(edges, count, cells, links)
    for sweep in range(2):  # what the open chains leave is mostly loops
        for i in range(list_starts(count, sweep == 0, links)):
            index = links.starts[i]
            chain.length = 0
            while links.following[index]:  # each link is cut once it has been followed
                links.order[chain.length] = index
                chain.length += 1
                following = links.following[index]
                links.following[index] = 0
                index = following
            closed = index == links.starts[i]
            links.order[chain.length] = index
            chain.length += not closed
            if chain.length >= FEWEST_EDGES and not (closed and take_loop(&chain, box, arcs)):
                cut(&chain, box, arcs)
    return 0


cdef inline double sagitta(const Seed* arc) noexcept nogil:
    return arc.outline.radius * arc.turn * arc.turn / 8


cdef bint stands_alone(const Seed* arc) noexcept nogil:
    """Return whether an arc bends enough to fix its circle without a partner."""
    return arc_length(arc) >= arc.outline.radius + ALONE_PIXELS or sagitta(arc) >= ALONE_SAGITTA


cdef inline bint agrees(const Seed* arc, const Outline* joint) noexcept nogil:
    cdef double bulge = sagitta(arc)
    cdef int k
    if fabs(1 - arc.outline.radius / joint.radius) * bulge > SAGITTA_ERROR * (1 + bulge):
        return False
    for k in range(3):
        if fabs(distance_outside(joint, arc.anchor_x[k], arc.anchor_y[k])) > ANCHOR_ERROR:
            return False
    return True


cdef Facet middle_of(const Seed* arc) noexcept nogil:
    cdef double x = arc.anchor_x[1]
    cdef double y = arc.anchor_y[1]
    cdef double toward = arc.polarity / arc.outline.radius
    return Facet(x, y, (x - arc.outline.x) * toward, (y - arc.outline.y) * toward)


cdef bint join_arcs(
    const Seed* first, const Seed* second, const Facet* a, const Facet* b, Seed* joined
) noexcept nogil:
    """Make a seed of two arcs with these middles, if they face one centre from one distance."""
    cdef Model circle
    cdef int k
    if first.polarity != second.polarity or first.polarity != facing_circle(
        a, b, LEAST_OPENING, MOST_SKEW, &circle
    ):
        return False
    joined[0] = first[0]
    joined.outline = Outline(circle.x, circle.y, circle.level, 0, 0)
    joined.turn = <float>((arc_length(first) + arc_length(second)) / circle.level)
    joined.strength = min(first.strength, second.strength)
    joined.anchors, joined.anchors_fix_it = 6, True
    for k in range(3):
        joined.anchor_x[3 + k], joined.anchor_y[3 + k] = second.anchor_x[k], second.anchor_y[k]
    return (
        joined.turn > JOINT_TURN
        and agrees(first, &joined.outline)
        and agrees(second, &joined.outline)
    )
