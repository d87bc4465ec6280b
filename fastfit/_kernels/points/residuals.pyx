# Signed distances from a block's points to a model, and their places along it. Outputs are padded
# to a whole vector.
from libc.math cimport M_PI, frexp, hypot, ldexp

from fastfit._kernels.point_table cimport Block, Model, X, Y, planar

# Outside these radii the squares of distances could leave the range of a double.
cdef double SMALLEST_PLAIN_RADIUS = 1e-100
cdef double LARGEST_PLAIN_RADIUS = 1e100


cdef struct WideModel:
    vec x, y, normal_x, normal_y, level, shrink, grow


ctypedef vec (*Distance)(const WideModel* model, vec dx, vec dy) noexcept nogil


cdef inline WideModel widened(const Model* model, double unit) noexcept nogil:
    return WideModel(
        splat(model.x), splat(model.y), splat(model.normal_x), splat(model.normal_y),
        splat(model.level), splat(1 / unit), splat(unit),
    )


cdef inline void walk_distances(
    const Block* block, const Model* model, double unit, Distance distance, double* out
) noexcept nogil:
    cdef WideModel wide = widened(model, unit)
    cdef const double* x = block.values[X]
    cdef const double* y = block.values[Y]
    cdef Py_ssize_t count = block.count
    cdef Py_ssize_t i = 0
    cdef vec dx, dy
    while i + LANES <= count:
        store(out + i, distance(&wide, load(x + i) - wide.x, load(y + i) - wide.y))
        i += LANES
    if i < count:
        dx = load_first(x + i, count - i, wide.x) - wide.x
        dy = load_first(y + i, count - i, wide.y) - wide.y
        store(out + i, distance(&wide, dx, dy))


cdef inline vec line_distance(const WideModel* line, vec dx, vec dy) noexcept nogil:
    return fmadd(line.normal_x, dx, line.normal_y * dy) - line.level


cdef inline vec circle_distance(const WideModel* circle, vec dx, vec dy) noexcept nogil:
    cdef vec u = dx * circle.shrink
    cdef vec v = dy * circle.shrink
    return vsqrt(fmadd(u, u, v * v)) * circle.grow - circle.level


cdef void line_residuals(const Block* block, const Model* line, double* out) noexcept nogil:
    walk_distances(block, line, 1, line_distance, out)


cdef void predict(const double* x, Py_ssize_t count, const Model* line, double* y) noexcept nogil:
    """Give the y of a line whose normal is (-slope, 1)."""
    cdef Model own = line[0]
    cdef Py_ssize_t i
    for i in range(count):
        y[i] = (own.level - own.normal_x * (x[i] - own.x)) + own.y


cdef void circle_residuals(const Block* block, const Model* circle, double* out) noexcept nogil:
    cdef int exponent
    if SMALLEST_PLAIN_RADIUS < circle.level < LARGEST_PLAIN_RADIUS:
        walk_distances(block, circle, 1, circle_distance, out)
    else:
        frexp(circle.level, &exponent)
        walk_distances(block, circle, ldexp(0.5, max(exponent, -1000)), circle_distance, out)


cdef inline vec rough_circle_distance(const WideModel* circle, vec dx, vec dy) noexcept nogil:
    cdef vec u = dx * circle.shrink
    cdef vec v = dy * circle.shrink
    return fmadd(u, u, fmadd(v, v, splat(-1))) * (splat(0.5) * circle.level)


cdef void rough_circle_residuals(
    const Block* block, const Model* circle, double* out
) noexcept nogil:
    """Give (distance^2 - radius^2) / (2 radius), which needs no square root."""
    walk_distances(block, circle, circle.level, rough_circle_distance, out)


cdef void line_places(
    const Block* block, const Model* line, double x, double y, double* out
) noexcept nogil:
    cdef double length = hypot(line.normal_x, line.normal_y)
    cdef Model across = planar(x, y, line.normal_y / length, -line.normal_x / length, 0)
    line_residuals(block, &across, out)


cdef inline vec arc_length(const WideModel* circle, vec dx, vec dy) noexcept nogil:
    """Measure from the normal's direction, to 0.005 radians."""
    cdef vec one = splat(1)
    cdef vec u = fmadd(circle.normal_x, dx, circle.normal_y * dy)
    cdef vec v = circle.normal_x * dy - circle.normal_y * dx
    cdef vec t = (vabs(v) - vabs(u)) / (vabs(v) + vabs(u))  # the tangent, less an eighth turn
    cdef vec angle = splat(M_PI / 4) + t * fmadd(splat(0.273), one - vabs(t), splat(M_PI / 4))
    angle = angle + where(at_most(u, splat(0)), splat(M_PI) - (angle + angle))
    angle = vmax(angle, splat(0)) * circle.level  # the very centre gave NaN
    return angle - where(at_most(v, splat(0)), angle + angle)


cdef void circle_places(
    const Block* block, const Model* circle, double x, double y, double* out
) noexcept nogil:
    """Places run from -pi r to pi r."""
    cdef double length = hypot(x - circle.x, y - circle.y)
    cdef Model facing = planar(circle.x, circle.y, 1, 0, circle.level)
    if length:
        facing.normal_x, facing.normal_y = (x - circle.x) / length, (y - circle.y) / length
    walk_distances(block, &facing, 1, arc_length, out)


cdef inline void add_square(const void* model, void* sums, vec x, vec y, vec w) noexcept nogil:
    cdef const WideModel* circle = <const WideModel*>model
    cdef vec distance = circle_distance(circle, x - circle.x, y - circle.y)
    (<vec*>sums)[0] = fmadd(w * distance, distance, (<vec*>sums)[0])


cdef double circle_squares(const Block* block, const Model* circle) noexcept nogil:
    """Sum the weighted squares of the residuals from a circle of ordinary size."""
    cdef WideModel wide = widened(circle, 1)
    cdef vec sums = splat(0)
    walk_points(block, add_square, &wide, &sums, &sums)
    return total(sums)
