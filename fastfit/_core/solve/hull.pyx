"""The convex hull of points in the plane, and the narrowest strip that holds it."""

from libc.math cimport INFINITY
from libc.stdlib cimport qsort

from fastfit._core.solve.extremes cimport MOST_CONTACTS, cross, dot, minus


cdef inline int compare(const void* first, const void* second) noexcept nogil:
    cdef const Spot* a = <const Spot*>first
    cdef const Spot* b = <const Spot*>second
    if a.x != b.x:
        return -1 if a.x < b.x else 1
    return <int>(a.y > b.y) - <int>(a.y < b.y)


cdef void sort_points(Spot* points, Py_ssize_t count) noexcept nogil:
    """Use insertion sort on a fit's contacts, which are in order already but for the newest."""
    cdef Py_ssize_t i, place
    cdef Spot point
    if count > MOST_CONTACTS:
        qsort(points, count, sizeof(Spot), compare)
        return
    for i in range(1, count):
        point, place = points[i], i
        while place and compare(&points[place - 1], &point) > 0:
            points[place] = points[place - 1]
            place -= 1
        points[place] = point


cdef inline Py_ssize_t extend(
    Spot* chain, Py_ssize_t first, Py_ssize_t last, Spot point
) noexcept nogil:
    """Drop the corners after `first` that no longer turn left; return the point's index."""
    while last > first and cross(
        minus(chain[last], chain[last - 1]), minus(point, chain[last])
    ) <= 0:
        last -= 1
    chain[last + 1] = point
    return last + 1


cdef Hull convex_hull(Spot* points, Py_ssize_t count, Spot* room) noexcept nogil:
    """Sort the points, and take Andrew's monotone chain. `room` holds twice as many."""
    cdef Py_ssize_t last = 0
    cdef Py_ssize_t rightmost, i
    sort_points(points, count)
    room[0] = points[0]
    for i in range(1, count):
        last = extend(room, 0, last, points[i])
    rightmost = last
    for i in range(count - 2, -1, -1):
        last = extend(room, rightmost, last, points[i])
    return Hull(room, last, rightmost)


cdef Spot narrowest_edge(Hull hull) noexcept nogil:
    """Return the edge along which the hull is narrowest, by rotating calipers."""
    cdef const Spot* corners = hull.corners
    cdef Py_ssize_t lower = 0, upper = hull.rightmost
    cdef Spot best = minus(corners[upper], corners[lower])
    cdef double least = INFINITY
    cdef double area
    cdef Spot edge, span
    while lower < hull.rightmost or upper < hull.edges:
        span = minus(corners[upper], corners[lower])
        if upper == hull.edges or lower < hull.rightmost and cross(
            minus(corners[lower + 1], corners[lower]), minus(corners[upper], corners[upper + 1])
        ) > 0:
            edge = minus(corners[lower + 1], corners[lower])
            lower += 1
        else:
            edge = minus(corners[upper + 1], corners[upper])
            upper += 1
        area = cross(edge, span)
        if area * area < least * dot(edge, edge):
            least, best = area * area / dot(edge, edge), edge
    return best
