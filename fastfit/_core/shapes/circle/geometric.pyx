"""The circle of least squared distance, by damped Newton steps.

The unknowns are an arc's shift, turn and curvature, so the iteration can pass through a straight
line to the other side. Everything here is in the units of the moments' scale.
"""

from libc.math cimport INFINITY, hypot, sqrt

from fastfit._core.base.symmetric cimport form
from fastfit._core.base.types cimport Status
from fastfit._core.data.points cimport Pass, Reading, kernels, sweep
from fastfit._core.solve.newton cimport DRAFT_STEP, LAST_STEP, PUSH, Descent, descend, newton_step
from fastfit._kernels.point_table cimport Block

# A fit whose squared residuals exceed these shares of the cloud's minor and major spread may be
# only a local minimum, so other starts are tried.
cdef double POOR_ACROSS = 0.1
cdef double POOR_ALONG = 0.005
# Those starts lie this share of the cloud's size off its centroid, so that they differ.
cdef double SIDE_SHIFT = 0.75

cdef enum:
    DIRECTIONS = 8  # in which other starts put the centre


cdef void add_information(const Block* block, const void* arc, void* sums) noexcept nogil:
    kernels.arc_information(block, <const Arc*>arc, <ArcSums*>sums)


cdef void add_rough_gradient(const Block* block, const void* arc, void* sums) noexcept nogil:
    kernels.arc_rough_gradient(block, <const Arc*>arc, <ArcSums*>sums)


cdef void add_derivatives(const Block* block, const void* arc, void* sums) noexcept nogil:
    kernels.arc_derivatives(block, <const Arc*>arc, <ArcSums*>sums)


cdef Reading READING = Reading.SELECTED_OR_PAIRS
cdef Pass INFORMATION_PASS = Pass(add_information, NULL, sizeof(ArcSums), 1, READING)
cdef Pass ROUGH_PASS = Pass(add_rough_gradient, NULL, sizeof(ArcSums), 0.5, READING)
cdef Pass DERIVATIVE_PASS = Pass(add_derivatives, NULL, sizeof(ArcSums), 1.5, READING)


cdef int assess(const Cloud* cloud, Solution* solution) except -1 nogil:
    """Sum the squared distances and the information matrix of the arc as it stands."""
    if cloud.points == NULL:
        return differentiate(cloud, solution)
    return sweep(
        cloud.points, &cloud.moments.scale, &INFORMATION_PASS, &solution.arc, &solution.sums
    )


cdef int sum_derivatives(const Points* points, const Scale* scale, Solution* out) except -1 nogil:
    return sweep(points, scale, &DERIVATIVE_PASS, &out.arc, &out.sums)


cdef inline int differentiate(const Cloud* cloud, Solution* solution) except -1 nogil:
    if cloud.points == NULL:
        return cloud.remote.ask(cloud.remote.context, &cloud.moments.scale, solution)
    return sum_derivatives(cloud.points, &cloud.moments.scale, solution)


cdef inline void turn_to(Arc* arc, double along, double inward) noexcept nogil:
    cdef double shrink = 1 / sqrt(along * along + inward * inward)
    cdef double x = inward * arc.normal_x + along * arc.normal_y
    cdef double y = inward * arc.normal_y - along * arc.normal_x
    arc.normal_x = x * shrink
    arc.normal_y = y * shrink


cdef inline void move(Arc* arc, const double* step) noexcept nogil:
    arc.anchor_x += step[0] * arc.normal_x
    arc.anchor_y += step[0] * arc.normal_y
    arc.curvature += step[2]
    turn_to(arc, -step[1], 1)


cdef void anchor_near_points(Arc* arc, const Moments* moments) noexcept nogil:
    """Slide the anchor along the arc to the centroid, unless that lies near the centre."""
    cdef double dx = moments.mean_x - arc.anchor_x
    cdef double dy = moments.mean_y - arc.anchor_y
    cdef double u = dx * arc.normal_y - dy * arc.normal_x
    cdef double v = dx * arc.normal_x + dy * arc.normal_y
    cdef double k = arc.curvature
    cdef double s = sqrt(k * u * k * u + (1 - k * v) * (1 - k * v))
    cdef double distance = (k * (u * u + v * v) - 2 * v) / (1 + s)
    if s > 0.5:
        turn_to(arc, -k * u, 1 - k * v)
        arc.anchor_x = moments.mean_x + distance * arc.normal_x
        arc.anchor_y = moments.mean_y + distance * arc.normal_y


cdef inline int differentiate_arc(const void* cloud, double* solution) except -1 nogil:
    return differentiate(<const Cloud*>cloud, <Solution*>solution)


cdef inline int move_arc(
    const void* cloud, double* solution, const double* step, int steps
) noexcept nogil:
    move(<Arc*>solution, step)
    if steps:
        anchor_near_points(<Arc*>solution, (<const Cloud*>cloud).moments)
    return Status.OK


cdef void push_arc(const void* context, int steps, double* step) noexcept nogil:
    cdef const Cloud* cloud = <const Cloud*>context
    step[0] = PUSH * sqrt((cloud.axes.major + cloud.axes.minor) / cloud.moments.weight)
    step[1] = PUSH * (1 + steps % 3)
    step[2] = 0


cdef void aim(const Cloud* cloud, double radius, double least_shift, Arc* arc) noexcept nogil:
    """Set the radius, with the centre along the normal where it best matches the cloud's size.

    The centre is at least `least_shift` of that size from the centroid.
    """
    cdef double z = (cloud.axes.major + cloud.axes.minor) / cloud.moments.weight
    cdef double offset = least_shift * sqrt(z) - radius
    if z < radius * radius:
        offset = max(offset, -z / (radius * (1 + sqrt(1 - z / radius / radius))))
    arc.anchor_x = cloud.moments.mean_x + offset * arc.normal_x
    arc.anchor_y = cloud.moments.mean_y + offset * arc.normal_y
    arc.curvature = 1 / radius


cdef int try_start(
    const Cloud* cloud, const Arc* start, bint fixed, double last_step, Solution* best
) except -1 nogil:
    """Descend from one start, and keep the better end. `fixed` holds the curvature."""
    cdef Descent task = Descent(
        sizeof(Arc) // sizeof(double), 3, 2 if fixed else 3, cloud.axes.major + cloud.axes.minor,
        last_step, differentiate_arc, move_arc, push_arc,
    )
    cdef Solution trial
    trial.arc = start[0]
    if descend(task, cloud, <double*>&trial) == Status.OK:
        if trial.sums.squares < best.sums.squares:
            best[0] = trial
    return 0


cdef int try_all_sides(
    const Cloud* cloud, double radius, bint fixed, Solution* best
) except -1 nogil:
    cdef Arc start = best.arc
    cdef int _
    start.normal_x = cloud.axes.along_x
    start.normal_y = cloud.axes.along_y
    for _ in range(DIRECTIONS):
        turn_to(&start, 1, 1)
        aim(cloud, radius, SIDE_SHIFT, &start)
        try_start(cloud, &start, fixed, LAST_STEP, best)
    return 0


cdef inline bint is_poor(const Cloud* cloud, const Solution* best) noexcept nogil:
    return best.sums.squares > max(POOR_ACROSS * cloud.axes.minor, POOR_ALONG * cloud.axes.major)


cdef void guess_hessian(const Cloud* cloud, const Arc* arc, double* hessian) noexcept nogil:
    """On the arc J is (1 - k v, u, v / k), so the points' own moments give J' W J."""
    cdef const Axes* axes = &cloud.axes
    cdef double w = cloud.moments.weight
    cdef double k = arc.curvature
    cdef double dx = cloud.moments.mean_x - arc.anchor_x
    cdef double dy = cloud.moments.mean_y - arc.anchor_y
    cdef double u = dx * arc.normal_y - dy * arc.normal_x
    cdef double v = dx * arc.normal_x + dy * arc.normal_y
    cdef double along = axes.along_x * arc.normal_y - axes.along_y * arc.normal_x
    cdef double inward = axes.along_x * arc.normal_x + axes.along_y * arc.normal_y
    cdef double uu = axes.minor + axes.gap * along * along + w * u * u
    cdef double uv = axes.gap * along * inward + w * u * v
    cdef double vv = axes.minor + axes.gap * inward * inward + w * v * v
    hessian[:6] = [
        w - 2 * k * w * v + k * k * vv, w * u - k * uv, w * v / k - vv, uu, uv / k, vv / (k * k),
    ]


cdef int approach(const Cloud* cloud, Solution* solution) except -1 nogil:
    """Take one cheap Gauss-Newton step, after which one full step is usually the last."""
    cdef ArcSums* sums = &solution.sums
    cdef double step[3]
    sweep(cloud.points, &cloud.moments.scale, &ROUGH_PASS, &solution.arc, sums)
    guess_hessian(cloud, &solution.arc, sums.hessian)
    if not is_poor(cloud, solution) and newton_step(<double*>sums, 3, 3, 0, step):
        if form(step, sums.hessian, step, 3) < sums.squares:
            move(&solution.arc, step)
    return 0


cdef int fit_free(const Cloud* cloud, Solution* best) except -1 nogil:
    """Find the least-squares circle, starting from `best.arc`."""
    cdef double size = sqrt((cloud.axes.major + cloud.axes.minor) / cloud.moments.weight)
    cdef Arc start
    if cloud.points != NULL:  # a remote pass costs the same, however rough
        approach(cloud, best)
    start = best.arc
    best.sums.squares = INFINITY
    try_start(cloud, &start, False, LAST_STEP, best)
    if is_poor(cloud, best):
        try_all_sides(cloud, hypot(1, SIDE_SHIFT) * size, False, best)
    return Status.OK if best.sums.squares < INFINITY else Status.NOT_CONVERGED


cdef int fit_radius(
    const Cloud* cloud, double radius, bint is_draft, Solution* best
) except -1 nogil:
    """Find the least-squares circle of one radius, first on the side that `best.arc` bends to."""
    cdef Arc start = best.arc
    cdef double side = -1 if start.curvature < 0 else 1
    cdef int _
    best.sums.squares = INFINITY
    for _ in range(1 if is_draft else 2):
        turn_to(&start, 0, side)
        aim(cloud, radius, 0, &start)
        try_start(cloud, &start, True, DRAFT_STEP if is_draft else LAST_STEP, best)
        if best.sums.squares <= POOR_ACROSS * cloud.axes.minor:  # the other side cannot do better
            return Status.OK
        side = -1
    if is_poor(cloud, best) and not is_draft:
        try_all_sides(cloud, radius, True, best)
    return Status.OK if best.sums.squares < INFINITY else Status.NOT_CONVERGED
