"""Space calipers along the line, circle or ellipse where an edge is expected."""

from libc.math cimport M_PI, atan2, cos, sin, sqrt


cdef double length_of(const Nominal* nominal) noexcept nogil:
    """Return the length, roughly if it is an ellipse's."""
    return (nominal.major + nominal.minor) * (1 if nominal.is_straight else nominal.turn / 2)


cdef bint is_whole(const Nominal* nominal) noexcept nogil:
    return not nominal.is_straight and nominal.turn >= 2 * M_PI


cdef double eccentric_angle(const Nominal* nominal, double bearing) noexcept nogil:
    """Return the t of the point (major cos t, minor sin t) at a bearing; it grows without jumps."""
    cdef double turned = bearing - atan2(nominal.sin, nominal.cos)
    cdef double along = cos(turned), across = sin(turned)
    return turned + atan2(
        (nominal.major - nominal.minor) * along * across,
        nominal.minor * along * along + nominal.major * across * across,
    )


cdef void stand_on_line(const Nominal* line, int count, Station* stations) noexcept nogil:
    cdef double spacing = 2 * line.major / count
    cdef double along
    cdef int i
    for i in range(count):
        along = (i + 0.5) * spacing - line.major
        stations[i] = Station(
            line.x + along * line.cos, line.y + along * line.sin, line.sin, -line.cos, 0, spacing, 0
        )


cdef void stand_on_arc(const Nominal* arc, int count, Station* stations) noexcept nogil:
    cdef double first = eccentric_angle(arc, arc.start)
    cdef double step = (eccentric_angle(arc, arc.start + arc.turn) - first) / count
    cdef double step_cos = cos(step), step_sin = sin(step)
    cdef double c = cos(first + step / 2), s = sin(first + step / 2)
    cdef double speed, inverse, along, across
    cdef int i
    for i in range(count):
        along, across = arc.minor * c, arc.major * s
        speed = sqrt(along * along + across * across)
        inverse = 1 / speed
        stations[i] = Station(
            arc.x + arc.major * c * arc.cos - arc.minor * s * arc.sin,
            arc.y + arc.major * c * arc.sin + arc.minor * s * arc.cos,
            (along * arc.cos - across * arc.sin) * inverse,
            (along * arc.sin + across * arc.cos) * inverse,
            arc.major * arc.minor * inverse * inverse * inverse, speed * step, 0,
        )
        c, s = c * step_cos - s * step_sin, s * step_cos + c * step_sin


cdef void stand(const Nominal* nominal, int count, Station* stations) noexcept nogil:
    """Put a station in the middle of each of `count` stretches."""
    if nominal.is_straight:
        stand_on_line(nominal, count, stations)
    else:
        stand_on_arc(nominal, count, stations)


cdef void onto_line(const Model* line, double* point) noexcept nogil:
    cdef double beyond = (
        line.normal_x * (point[0] - line.x) + line.normal_y * (point[1] - line.y) - line.level
    )
    point[0] -= beyond * line.normal_x
    point[1] -= beyond * line.normal_y


cdef void move_onto(Nominal* nominal, const Model* model, bint is_oval) noexcept nogil:
    """Make the nominal shape the one that was fitted, walked the same way over the same stretch."""
    cdef double middle[2]
    cdef double sign
    if nominal.is_straight:
        middle[:] = [nominal.x, nominal.y]
        onto_line(model, middle)
        sign = 1 if model.normal_y * nominal.cos > model.normal_x * nominal.sin else -1
        nominal.x, nominal.y = middle[0], middle[1]
        nominal.cos, nominal.sin = sign * model.normal_y, -sign * model.normal_x
        return
    nominal.x, nominal.y = model.x, model.y
    nominal.major = nominal.minor = model.level
    if is_oval:
        nominal.minor, nominal.cos, nominal.sin = model.minor, model.normal_x, model.normal_y
