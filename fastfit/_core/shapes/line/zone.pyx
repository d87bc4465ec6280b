"""The minimum zone line: the middle of the narrowest strip that holds the points."""

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, fabs, ldexp
from libc.stdlib cimport free

from fastfit._core.base.lists cimport allocate
from fastfit._core.base.types cimport Status
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.data.points cimport Buffer, read_block
from fastfit._core.shapes.descriptor cimport move_flat
from fastfit._core.shapes.line.fit cimport squared_correlation
from fastfit._core.shapes.line.model cimport R_SQUARED, SLOPE
from fastfit._core.solve.extremes cimport (
    Contacts,
    Survey,
    add_outsiders,
    along,
    apply_gauge,
    dot,
    finish_survey,
    seed_contacts,
    start_survey,
)
from fastfit._core.solve.hull cimport convex_hull, narrowest_edge
from fastfit._core.solve.moments cimport Moments, Purpose, measure
from fastfit._kernels.extreme_table cimport Gauge, Probe, Spot
from fastfit._kernels.point_table cimport BLOCK, SPACE, Block, X, Y, planar

cdef enum:
    # A round outline is nearly as narrow every way, so each corner of its hull would take a pass.
    # Past this many, it is quicker to sort all the points.
    MOST_CORNERS = 64


cdef Gauge narrowest_strip(Spot* points, Py_ssize_t count, Spot* room) noexcept nogil:
    """Heights rise along the line's normal, whose direction has x > 0 or is straight up."""
    cdef Spot edge = narrowest_edge(convex_hull(points, count, room))
    if edge.x > 0 or edge.x == 0 and edge.y > 0:
        edge = Spot(-edge.x, -edge.y)
    return along(edge)


cdef int gauge_whole_hull(Survey* survey) except -1 nogil:
    cdef const Probe* probe = &survey.probe
    cdef Spot* points = <Spot*>allocate(3 * survey.points.count * sizeof(Spot))
    cdef Py_ssize_t start = 0, count = 0
    cdef Buffer buffer
    cdef Block block
    cdef int i
    try:
        while start < survey.points.count:
            read_block(survey.points, start, NULL, &buffer, &block)
            for i in range(block.count):
                points[count + i].x = block.values[X][i] * probe.per - probe.origin.x
                points[count + i].y = block.values[Y][i] * probe.per - probe.origin.y
            count += block.count
            start += BLOCK
        check_interrupt()
        return apply_gauge(survey, narrowest_strip(points, count, points + count))
    finally:
        free(points)


cdef int find_strip(Survey* survey) except -1 nogil:
    cdef Spot room[2 * MOST_CORNERS]
    cdef Contacts contacts
    cdef int _
    if seed_contacts(survey, &contacts):
        return Status.IDENTICAL
    for _ in range((MOST_CORNERS - contacts.count) // 2):
        apply_gauge(survey, narrowest_strip(contacts.at, contacts.count, room))
        if not add_outsiders(survey, &contacts):
            return Status.OK
    return gauge_whole_hull(survey)


cdef void place_line(const Survey* survey, const Moments* moments, Fit* fit) noexcept nogil:
    """Anchor the line at the centroid's foot on it."""
    cdef const Probe* probe = &survey.probe
    cdef Spot normal = Spot(0.0 - probe.gauge.x, 0.0 - probe.gauge.y)
    cdef int exponent = moments.scale.x - fit.scale.x
    cdef Spot centroid = Spot(
        (ldexp(moments.origin_x, exponent) - probe.origin.x) + ldexp(moments.mean_x, exponent),
        (ldexp(moments.origin_y, exponent) - probe.origin.y) + ldexp(moments.mean_y, exponent),
    )
    cdef double gap = probe.level - dot(normal, centroid)
    cdef double[SPACE] origin = [probe.origin.x * survey.unit, probe.origin.y * survey.unit, 0]
    fit.model = planar(
        (centroid.x + gap * normal.x) * survey.unit, (centroid.y + gap * normal.y) * survey.unit,
        normal.x, normal.y, 0,
    )
    move_flat(&fit.model, origin)
    fit.details[SLOPE] = (0.0 - normal.x) / normal.y if normal.y else INFINITY
    fit.details[R_SQUARED] = squared_correlation(moments)


cdef int fit_zone_line(const Points* points, const Options* _options, Fit* fit) except -1 nogil:
    cdef Survey survey
    cdef Moments moments
    cdef int status = start_survey(points, 2, &survey, fit) or find_strip(&survey)
    if status:
        return status
    measure(survey.points, Purpose.ORTHOGONAL_LINE, &moments)
    finish_survey(&survey, 0.5, fit)
    place_line(&survey, &moments, fit)
    if not max(fabs(fit.model.x), fabs(fit.model.y)) <= DBL_MAX:
        return Status.OUT_OF_RANGE
    return Status.OK
