# The geometry of an Outline, which is a circle or an ellipse.
from libc.math cimport fabs, sqrt

from fastfit._kernels.pixel_table cimport Outline

cdef enum:
    ROUND = 3  # unknowns of a circle: the first of an outline's TERMS


cdef inline Outline rescaled(Outline outline, double factor) noexcept nogil:
    return Outline(
        outline.x * factor, outline.y * factor, outline.radius * factor,
        outline.oval_cos * factor, outline.oval_sin * factor,
    )


cdef inline double ovality(const Outline* outline) noexcept nogil:
    """Return half the difference of the semi-axes."""
    return sqrt(outline.oval_cos * outline.oval_cos + outline.oval_sin * outline.oval_sin)


cdef inline double axis_ratio(const Outline* outline) noexcept nogil:
    return (outline.radius - ovality(outline)) / (outline.radius + ovality(outline))


cdef inline void point_at(
    const Outline* outline, double cos, double sin, double* x, double* y
) noexcept nogil:
    x[0] = outline.x + (outline.radius + outline.oval_cos) * cos + outline.oval_sin * sin
    y[0] = outline.y + (outline.radius - outline.oval_cos) * sin + outline.oval_sin * cos


cdef inline double unstretch(const Outline* outline, double* x, double* y) noexcept nogil:
    """Apply the adjugate of the map from the unit circle to the outline; return the squared size.

    Once takes a point of the outline along (cos t, sin t), and twice along its normal.
    """
    x[0], y[0] = (
        (outline.radius - outline.oval_cos) * x[0] - outline.oval_sin * y[0],
        (outline.radius + outline.oval_cos) * y[0] - outline.oval_sin * x[0],
    )
    return x[0] * x[0] + y[0] * y[0]


cdef inline double axes_product(const Outline* outline) noexcept nogil:
    return outline.radius ** 2 - outline.oval_cos ** 2 - outline.oval_sin ** 2


cdef inline bint is_near(const Outline* outline, double x, double y, double limit) noexcept nogil:
    """Return whether a point is within a limit: exactly for a circle, else to first order."""
    cdef double squared
    x, y = x - outline.x, y - outline.y
    squared = unstretch(outline, &x, &y)
    return (sqrt(squared) - axes_product(outline)) ** 2 * squared < (
        limit * limit * unstretch(outline, &x, &y)
    )


cdef inline void terms_at(const Outline* outline, double x, double y, double* terms) noexcept nogil:
    """Give how far the outline moves outward near a point, for a step of each unknown."""
    cdef double cos = x - outline.x
    cdef double sin = y - outline.y
    cdef double inverse = 1 / sqrt(unstretch(outline, &cos, &sin))
    cos, sin = cos * inverse, sin * inverse
    x, y = cos, sin
    inverse = 1 / sqrt(unstretch(outline, &x, &y))
    x, y = x * inverse, y * inverse
    terms[0], terms[1], terms[2] = x, y, x * cos + y * sin
    terms[3], terms[4] = x * cos - y * sin, x * sin + y * cos


cdef inline double curvature_at(const Outline* outline, double cos, double sin) noexcept nogil:
    cdef double squared_speed = unstretch(outline, &cos, &sin)
    return axes_product(outline) / (squared_speed * sqrt(squared_speed))


cdef inline Outline midway(const Outline* a, const Outline* b) noexcept nogil:
    return Outline(
        (a.x + b.x) / 2, (a.y + b.y) / 2, (a.radius + b.radius) / 2,
        (a.oval_cos + b.oval_cos) / 2, (a.oval_sin + b.oval_sin) / 2,
    )


cdef inline double largest_change(const Outline* a, const Outline* b) noexcept nogil:
    return max(
        fabs(a.x - b.x), fabs(a.y - b.y), fabs(a.radius - b.radius),
        fabs(a.oval_cos - b.oval_cos), fabs(a.oval_sin - b.oval_sin),
    )
