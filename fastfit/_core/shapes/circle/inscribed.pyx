"""The greatest circle that holds no point, and has its centre inside their convex hull.

The contacts' answer is the farthest corner of any of their Voronoi cells, cut to a fence around
the hull. The fence closes in wherever that corner lies outside the hull. If it ends on the hull
itself, the circle could escape there, and the points have no inscribed circle.
"""

from libc.math cimport INFINITY

from fastfit._core.base.types cimport Status
from fastfit._core.solve.extremes cimport (
    HEIGHT_ROUNDING,
    MOST_CONTACTS,
    about,
    add_contact,
    along,
    apply_gauge,
    dot,
    height,
    midpoint,
    minus,
    range_of,
    squared_distance,
)
from fastfit._core.solve.hull cimport Hull, convex_hull
from fastfit._kernels.extreme_table cimport Gauge, Spot

cdef enum:
    MOST_ROUNDS = 2 * MOST_CONTACTS  # each adds a contact or a side of the fence
    MOST_SIDES = 2 * MOST_ROUNDS

# A centre this near the hull is on it. It comes from a chain of cuts, and each adds its rounding.
cdef double ON_HULL = 16 * HEIGHT_ROUNDING


cdef struct Polygon:
    int count
    Spot corners[MOST_SIDES]


cdef struct Cell:  # Cells only shrink, so an old one's reach is an upper bound.
    Spot corner  # the farthest from its contact
    double squared_reach


cdef void cut(const Polygon* polygon, Spot point, Spot outward, Polygon* kept) noexcept nogil:
    """Keep what lies behind a line."""
    cdef Spot start, end = polygon.corners[max(polygon.count - 1, 0)]
    cdef double before, share, beyond = dot(minus(end, point), outward)
    cdef int count = 0
    cdef int i
    for i in range(polygon.count):
        start, before, end = end, beyond, polygon.corners[i]
        beyond = dot(minus(end, point), outward)
        if (before > 0) != (beyond > 0) and count < MOST_SIDES:
            share = before / (before - beyond)
            kept.corners[count].x = start.x + share * (end.x - start.x)
            kept.corners[count].y = start.y + share * (end.y - start.y)
            count += 1
        if beyond <= 0 and count < MOST_SIDES:
            kept.corners[count] = end
            count += 1
    kept.count = count


cdef Cell cell_of(const Contacts* contacts, int index, const Polygon* fence) noexcept nogil:
    cdef Spot own = contacts.at[index]
    cdef Cell cell = Cell(own, 0)
    cdef const Polygon* polygon = fence
    cdef Polygon turns[2]
    cdef Polygon* kept
    cdef int i
    for i in range(contacts.count):
        if i != index:
            kept = &turns[polygon == &turns[0]]
            cut(polygon, midpoint(own, contacts.at[i]), minus(contacts.at[i], own), kept)
            polygon = kept
    for i in range(polygon.count):
        if squared_distance(polygon.corners[i], own) > cell.squared_reach:
            cell = Cell(polygon.corners[i], squared_distance(polygon.corners[i], own))
    return cell


cdef Spot emptiest(const Contacts* contacts, const Polygon* fence, double* bounds) noexcept nogil:
    """Work out cells again, greatest bound first, until none can beat the best."""
    cdef Cell cell, best = Cell(contacts.at[0], 0)
    cdef int top, i
    while True:
        top = 0
        for i in range(contacts.count):
            top = i if bounds[i] > bounds[top] else top
        if bounds[top] <= best.squared_reach:
            return best.corner
        cell = cell_of(contacts, top, fence)
        bounds[top] = cell.squared_reach
        if cell.squared_reach > best.squared_reach:
            best = cell


cdef double beyond_hull(const Contacts* contacts, Spot point, Gauge* edge) noexcept nogil:
    """Return how far a point is outside the contacts' hull, and give the edge where that is."""
    cdef Contacts ordered = contacts[0]
    cdef Spot room[2 * MOST_CONTACTS]
    cdef Hull hull = convex_hull(ordered.at, ordered.count, room)
    cdef double distance, most = -INFINITY
    cdef Gauge gauge
    cdef Py_ssize_t i
    for i in range(hull.edges):
        gauge = along(minus(hull.corners[i + 1], hull.corners[i]))
        distance = height(gauge, minus(point, hull.corners[i]))
        if distance > most:
            most, edge[0] = distance, gauge
    return most


cdef int find_inscribed(Survey* survey, Contacts* contacts) except -1 nogil:
    cdef double bounds[MOST_CONTACTS]
    cdef Polygon fences[2]
    cdef int fence = 0
    cdef double nearest, outside, reach = 0
    cdef Gauge edge, gauge
    cdef Spot center
    cdef int i, _
    for i in range(contacts.count):  # they span the longer side of the bounding box
        reach = max(reach, 2 * abs(contacts.at[i].x), 2 * abs(contacts.at[i].y))
    fences[0].count = 4
    for i in range(4):
        fences[0].corners[i] = Spot(reach if i < 2 else -reach, reach if i % 3 else -reach)
    for i in range(MOST_CONTACTS):
        bounds[i] = INFINITY
    for _ in range(MOST_ROUNDS):
        center = emptiest(contacts, &fences[fence], bounds)
        outside = beyond_hull(contacts, center, &edge)
        if outside > ON_HULL:
            apply_gauge(survey, edge)
            cut(&fences[fence], survey.found.farthest, Spot(-edge.x, -edge.y), &fences[1 - fence])
            fence = 1 - fence
            add_contact(contacts, survey.found.farthest)
            continue
        gauge = about(center)
        apply_gauge(survey, gauge)
        nearest = range_of(gauge, contacts.at, contacts.count).low
        if height(gauge, survey.found.nearest) >= nearest - HEIGHT_ROUNDING:
            return Status.OK if outside < -ON_HULL else Status.NOT_SURROUNDED
        if not add_contact(contacts, survey.found.nearest):
            break
    return Status.NO_HOLE
