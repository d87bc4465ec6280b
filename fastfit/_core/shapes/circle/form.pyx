"""The circles that extreme points decide: minimum zone, least enclosing and greatest inscribed."""

from libc.float cimport DBL_EPSILON, DBL_MAX
from libc.math cimport fabs

from fastfit._core.base.types cimport Status
from fastfit._core.shapes.circle.enclosing cimport find_enclosing
from fastfit._core.shapes.circle.inscribed cimport find_inscribed
from fastfit._core.shapes.circle.model cimport Method
from fastfit._core.shapes.circle.zone cimport find_zone
from fastfit._core.solve.extremes cimport (
    Contacts,
    Range,
    Survey,
    finish_survey,
    found_range,
    norm,
    seed_contacts,
    start_survey,
)
from fastfit._core.solve.moments cimport Moments, Purpose, measure, principal_axes
from fastfit._core.solve.rounding cimport Precision, is_collinear, precision_of
from fastfit._kernels.extreme_table cimport Gauge, Spot
from fastfit._kernels.point_table cimport Axes, planar


cdef int seed_triangle(Survey* survey, Precision relative, Contacts* contacts) except -1 nogil:
    cdef Moments moments
    cdef Axes axes
    if seed_contacts(survey, contacts):
        return Status.IDENTICAL
    measure(survey.points, Purpose.ORTHOGONAL_LINE, &moments)
    principal_axes(&moments, &axes)
    if contacts.count < 3 or is_collinear(&moments, &axes, relative):
        return Status.COLLINEAR
    return Status.OK


cdef bint is_straight(const Survey* survey) noexcept nogil:
    """Whether the zone bends by less than its width, and by less than its radius is rounded."""
    cdef Gauge gauge = survey.probe.gauge
    cdef Range zone = found_range(survey)
    cdef double curvature = gauge.w / norm(Spot(gauge.x, gauge.y))
    return curvature * curvature < DBL_EPSILON and curvature <= max(
        zone.high - zone.low, 16 * DBL_EPSILON
    )


cdef int place_circle(Survey* survey, double share, Fit* fit) except -1 nogil:
    cdef Gauge gauge = survey.probe.gauge
    cdef Spot center = Spot(gauge.x / gauge.w, gauge.y / gauge.w)
    finish_survey(survey, share, fit)
    fit.model = planar(
        (survey.probe.origin.x + center.x) * survey.unit,
        (survey.probe.origin.y + center.y) * survey.unit,
        0, 0, (norm(center) + survey.probe.level) * survey.unit,
    )
    if not max(fabs(fit.model.x), fabs(fit.model.y), fit.model.level) <= DBL_MAX:
        return Status.OUT_OF_RANGE
    return Status.OK


cdef int fit_form_circle(const Points* points, const Options* options, Fit* fit) except -1 nogil:
    cdef Survey survey
    cdef Contacts contacts
    cdef int status
    if options.method == Method.ENCLOSING:  # even one point has such a circle
        status = start_survey(points, 1, &survey, fit) or find_enclosing(&survey)
        return status or place_circle(&survey, 1, fit)
    status = start_survey(points, 3, &survey, fit)
    status = status or seed_triangle(&survey, precision_of(points), &contacts)
    if options.method == Method.INSCRIBED:
        return status or find_inscribed(&survey, &contacts) or place_circle(&survey, 0, fit)
    status = status or find_zone(&survey, &contacts)
    return status or (Status.UNBOUNDED if is_straight(&survey) else place_circle(&survey, 0.5, fit))
