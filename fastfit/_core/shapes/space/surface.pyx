"""The sphere or cylinder of least squared distance, by damped Newton steps from algebraic starts.

The unknowns are those of a patch on the surface, so a step can pass through a plane to the other
side. Everything here is in the units of the scatter's scale.
"""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, NAN, fabs, ldexp, sqrt
from libc.string cimport memcpy

from fastfit._core.base.symmetric cimport entry, form, invert
from fastfit._core.base.types cimport Status
from fastfit._core.base.vectors cimport add_multiple, combine, inner, normalise
from fastfit._core.data.points cimport Buffer, Pass, Reading, read_block, sweep, view_block
from fastfit._core.shapes.space.pose cimport POSE, RADIUS, SHIFT_A, TILT_A, pose_entry, set_normal
from fastfit._core.shapes.space.starts cimport (
    DIRECTIONS,
    Survey,
    algebraic_cylinder,
    algebraic_sphere,
    rate_directions,
    survey_points,
)
from fastfit._core.solve.newton cimport DRAFT_STEP, LAST_STEP, PUSH, Descent, descend
from fastfit._core.solve.scatter cimport kernels
from fastfit._kernels.point_table cimport BLOCK, Block, Model, columns_of
from fastfit._kernels.space_table cimport (
    CURVATURE,
    SHIFT,
    SPIN,
    TILT,
    TURN,
    Frame,
    SurfaceSums,
    axes_about,
)

# A fit may be only a local minimum if its squared residuals exceed this share of a plane's, or if
# it has fewer than so many points. Only then are other starts tried.
cdef double POOR = 0.01
cdef int FEW_POINTS = 20
# Other directions that are tried for a cylinder's axis.
cdef int OTHER_AXES = 7
# The cosine of 20 degrees: directions closer than that count as one.
cdef double DISTINCT = 0.94
# A thin ring gets four more starts, whose axes lean by this many radians from its normal.
cdef double LEAN = 0.1
# Points in the subsample on which the other starts are compared, to bound their cost.
cdef int SAMPLED = 512


cdef struct Cloud:
    const Points* points
    const Scatter* scatter
    Surface surface
    int held  # a bit for each unknown that is fixed
    double last_step


cdef struct Trial:
    Frame frame
    double curvature
    bint is_sphere


cdef void add_surface(const Block* block, const void* settings, void* sums) noexcept nogil:
    cdef const Trial* trial = <const Trial*>settings
    kernels.surface(block, &trial.frame, trial.curvature, trial.is_sphere, <SurfaceSums*>sums)


cdef Pass SURFACE_PASS = Pass(add_surface, NULL, sizeof(SurfaceSums), 3, Reading.SELECTED)


cdef inline double* at(double* matrix, int row, int column) noexcept nogil:
    return &matrix[entry(SURFACE_UNKNOWNS, row, column)]


cdef void find_hessian(
    const SurfaceSums* sums, double k, bint is_sphere, double* out
) noexcept nogil:
    """Add d Q_ab / (2 S) to J J' / S, and -dd J_a / S in the curvature's row and column."""
    cdef int i
    memcpy(out, sums.products, sizeof(sums.products))
    for i in range(SURFACE_UNKNOWNS):
        at(out, i, CURVATURE)[0] -= sums.bends[i] * (1 + (i == CURVATURE))
    at(out, SHIFT, SHIFT)[0] += k * sums.pull
    at(out, SHIFT, CURVATURE)[0] -= sums.pull_h
    at(out, TURN, TURN)[0] += sums.pull_h
    at(out, TILT, TILT)[0] += sums.pull_h
    if not is_sphere:
        at(out, SHIFT, TILT)[0] += k * sums.pull_v
        at(out, TURN, TILT)[0] += 0.5 * k * sums.pull_uv
        at(out, TURN, SPIN)[0] -= 0.5 * (k * sums.pull_vh + sums.pull_v)
        at(out, TILT, TILT)[0] += k * (sums.pull_vv - sums.pull_hh)
        at(out, TILT, SPIN)[0] += 0.5 * sums.pull_u - k * sums.pull_uh
        at(out, TILT, CURVATURE)[0] -= sums.pull_vh
        at(out, SPIN, SPIN)[0] += k * (sums.pull_vv - sums.pull_uu)
        at(out, SPIN, CURVATURE)[0] -= sums.pull_uv


cdef int differentiate(const void* context, double* values) except -1 nogil:
    cdef const Cloud* cloud = <const Cloud*>context
    cdef Solution* solution = <Solution*>values
    cdef SurfaceSums sums
    cdef Trial trial
    cdef int i, j
    memcpy(trial.frame.origin, cloud.scatter.frame.origin, sizeof(trial.frame.origin))
    memcpy(trial.frame.offset, solution.patch.anchor, sizeof(trial.frame.offset))
    memcpy(trial.frame.axes, solution.patch.axes, sizeof(trial.frame.axes))
    trial.curvature, trial.is_sphere = solution.patch.curvature, cloud.surface == Surface.SPHERE
    sweep(cloud.points, &cloud.scatter.scale, &SURFACE_PASS, &trial, &sums)
    solution.squares = sums.squares
    memcpy(solution.information, sums.information, sizeof(sums.information))
    memcpy(solution.gradient, sums.gradient, sizeof(sums.gradient))
    find_hessian(&sums, trial.curvature, trial.is_sphere, solution.hessian)
    for i in range(SURFACE_UNKNOWNS):
        if cloud.held >> i & 1:
            solution.gradient[i] = 0
            for j in range(SURFACE_UNKNOWNS):
                at(solution.information, i, j)[0] = at(solution.hessian, i, j)[0] = i == j
    return 0


cdef int move(const void* _cloud, double* values, const double* step, int _steps) noexcept nogil:
    """Turn the axes by Cayley's rotation, which matches the derivatives to second order."""
    cdef Patch* patch = <Patch*>values
    cdef double[3][3] turn = [
        [0, -step[SPIN], step[TURN]], [step[SPIN], 0, step[TILT]], [-step[TURN], -step[TILT], 0]
    ]
    cdef double per = 1 / (1 + 0.25 * inner(step + TURN, step + TURN))
    cdef double once[3][3]
    cdef double twice[3]
    cdef int i
    add_multiple(patch.anchor, step[SHIFT], patch.axes[2])
    patch.curvature += step[CURVATURE]
    for i in range(3):
        combine(turn[i], patch.axes, once[i])
    for i in range(3):
        combine(turn[i], once, twice)
        add_multiple(patch.axes[i], per, once[i])
        add_multiple(patch.axes[i], 0.5 * per, twice)
    return Status.OK


cdef inline double total_spread(const Scatter* scatter) noexcept nogil:
    return scatter.spread[0] + scatter.spread[1] + scatter.spread[2]


cdef void push(const void* context, int steps, double* step) noexcept nogil:
    cdef const Cloud* cloud = <const Cloud*>context
    cdef int i
    for i in range(SURFACE_UNKNOWNS):
        step[i] = 0 if cloud.held >> i & 1 or i == CURVATURE else PUSH * (1 + (steps + i) % 3)
    step[SHIFT] *= sqrt(total_spread(cloud.scatter) / cloud.scatter.weight)


cdef int try_start(const Cloud* cloud, Patch start, double radius, Solution* best) except -1 nogil:
    """Descend from one start, at this radius unless it is zero, and keep the better end."""
    cdef Descent task = Descent(
        sizeof(Patch) // sizeof(double), SURFACE_UNKNOWNS, SURFACE_UNKNOWNS,
        total_spread(cloud.scatter), cloud.last_step, differentiate, move, push,
    )
    cdef Cloud own = cloud[0]
    cdef Solution trial
    trial.patch = start
    if radius:
        own.held |= 1 << CURVATURE
        trial.patch.curvature = (-1 if start.curvature < 0 else 1) / radius
    if descend(task, &own, <double*>&trial) == Status.OK and trial.squares < best.squares:
        best[0] = trial
    return 0


cdef int thin_out(const Cloud* cloud, Buffer* room, Points* sample) except -1 nogil:
    """Subsample at steps jittered by the golden ratio, so as not to alias with a scanner's rows."""
    cdef const Points* points = cloud.points
    cdef double spacing = <double>cloud.scatter.count / SAMPLED
    cdef Py_ssize_t start = 0, seen = 0, rank = 0
    cdef int taken = 0
    cdef Buffer buffer
    cdef Block block
    cdef int column
    while start < points.count:
        read_block(points, start, NULL, &buffer, &block)
        while rank < seen + block.count and taken < SAMPLED:
            for column in range(columns_of(&block)):
                room.values[column][taken] = block.values[column][max(rank - seen, 0)]
            taken += 1
            rank = max(rank + 1, <Py_ssize_t>(spacing * (taken + taken * 0.618034 % 1)))
        seen += block.count
        start += BLOCK
    block.count = taken
    for column in range(columns_of(&block)):
        block.values[column] = room.values[column]
    view_block(&block, sample)
    return 0


cdef int best_direction(double (*axes)[3], double* losses) noexcept nogil:
    """Return the best that is left, and strike out those near it."""
    cdef int best = 0
    cdef int i
    for i in range(DIRECTIONS):
        best = i if losses[i] < losses[best] or losses[best] != losses[best] else best
    for i in range(DIRECTIONS):
        if fabs(inner(axes[i], axes[best])) > DISTINCT:
            losses[i] = INFINITY
    return best


cdef void from_side(const Cloud* cloud, const Patch* first, int side, Patch* start) noexcept nogil:
    """Bend a patch through the centroid towards one side of one of the first's own axes."""
    cdef int axis = 2 - side // 2 if cloud.surface == Surface.SPHERE else 2 - side // 2 * 2
    cdef double size = sqrt(total_spread(cloud.scatter) / cloud.scatter.weight)
    cdef int k
    start[0] = first[0]
    for k in range(3):
        start.axes[axis][k] = first.axes[2][k]
        start.axes[2][k] = first.axes[axis][k] if side % 2 else -first.axes[axis][k]
        start.anchor[k] = cloud.scatter.frame.offset[k]
    add_multiple(start.anchor, -0.5 * size * (axis != 2), start.axes[2])
    start.curvature = fabs(first.curvature) if axis == 2 else 0.8 / size


cdef double least_spread(const Cloud* cloud, const Patch* patch) noexcept nogil:
    """Return about what a flat surface would leave: any plane, or one along a given axis."""
    cdef const Scatter* scatter = cloud.scatter
    cdef double spreads[2]
    cdef int i, k
    if not cloud.held >> TILT & 1:
        return scatter.spread[2]
    for i in range(2):
        spreads[i] = 0
        for k in range(3):
            spreads[i] += scatter.spread[k] * inner(scatter.frame.axes[k], patch.axes[2 * i]) ** 2
    return min(spreads[0], spreads[1])


cdef int search(
    const Cloud* cloud, const Survey* survey, const Options* options, double radius, Solution* best
) except -1 nogil:
    cdef double[3] given = [options.direction_x, options.direction_y, options.direction_z]
    cdef bint seeks_axis = cloud.surface == Surface.CYLINDER and not cloud.held
    cdef const double* spread = &cloud.scatter.spread[0]
    cdef const double* normal = cloud.scatter.frame.axes[2]
    cdef double axes[DIRECTIONS][3]
    cdef double losses[DIRECTIONS]
    cdef Cloud sampled = cloud[0]
    cdef Patch first, start
    cdef Solution rival
    cdef Points sample
    cdef Buffer room
    cdef int i, _
    if seeks_axis:
        rate_directions(survey, axes, losses)
        algebraic_cylinder(survey, axes[best_direction(axes, losses)], &first)
    elif cloud.surface == Surface.CYLINDER:
        algebraic_cylinder(survey, given, &first)
    else:
        algebraic_sphere(survey, &first)
    best.patch, best.squares = first, INFINITY
    if options.draft and not (seeks_axis or radius):
        return Status.OK
    try_start(cloud, first, radius, best)
    if best.squares < INFINITY and (options.draft or (
        best.squares <= POOR * least_spread(cloud, &first) and cloud.scatter.count >= FEW_POINTS
    )):
        return Status.OK
    rival.squares = INFINITY
    if cloud.scatter.count > 2 * SAMPLED:
        thin_out(cloud, &room, &sample)
        sampled.points = &sample
    for i in range(1 if seeks_axis else 4 if cloud.surface == Surface.CYLINDER else 6):
        from_side(cloud, &first, i, &start)
        try_start(&sampled, start, radius, &rival)
    for _ in range(OTHER_AXES if seeks_axis else 0):
        algebraic_cylinder(survey, axes[best_direction(axes, losses)], &start)
        try_start(&sampled, start, radius, &rival)
    for i in range(4 if seeks_axis and spread[2] < POOR * spread[1] else 0):
        memcpy(given, normal, sizeof(given))  # a slanted slice looks alike from either lean
        add_multiple(given, LEAN if i % 2 else -LEAN, cloud.scatter.frame.axes[i // 2])
        normalise(given)
        algebraic_cylinder(survey, given, &start)
        try_start(&sampled, start, radius, &rival)
    if rival.squares < INFINITY:
        try_start(cloud, rival.patch, radius, best)
    return Status.OK if best.squares < INFINITY else Status.NOT_CONVERGED


cdef int place(const Cloud* cloud, const Patch* patch, double* along, Model* model) noexcept nogil:
    """Give the model, whose anchor is `along` the axis from the patch's."""
    cdef const Frame* frame = &cloud.scatter.frame
    cdef double radius = 1 / patch.curvature
    cdef double rounding = radius * 16 * DBL_EPSILON
    cdef double centre[3]
    cdef double[3] upright = [0, 0, 1]
    if not cloud.scatter.weight * rounding * rounding < cloud.scatter.spread[0]:
        return Status.UNBOUNDED
    memcpy(centre, patch.anchor, sizeof(centre))
    along[0] = 0
    if cloud.surface == Surface.CYLINDER:
        along[0] = inner(frame.offset, patch.axes[1]) - inner(patch.anchor, patch.axes[1])
    add_multiple(centre, along[0], patch.axes[1])
    add_multiple(centre, radius, patch.axes[2])
    model.x, model.y = frame.origin[0] + centre[0], frame.origin[1] + centre[1]
    model.z, model.level = frame.origin[2] + centre[2], fabs(radius)
    if cloud.surface == Surface.SPHERE:
        set_normal(model, upright)
    else:
        set_normal(model, patch.axes[1])
    return Status.OK


cdef void set_uncertainty(
    const Cloud* cloud, Solution* best, double along, Fit* fit
) noexcept nogil:
    """Carry the covariance of the patch's unknowns over to the pose."""
    cdef const Patch* patch = &best.patch
    cdef bint is_sphere = cloud.surface == Surface.SPHERE
    cdef double r = 1 / patch.curvature
    cdef double inverse[SURFACE_PRODUCTS]
    cdef double rows[POSE][SURFACE_UNKNOWNS]
    cdef double axes[3][3]
    cdef double u, v, h, side, tilted
    cdef bint is_known
    cdef int i, j
    for i in range(SURFACE_UNKNOWNS):
        for j in range(SURFACE_UNKNOWNS if cloud.held >> i & 1 else 0):
            at(best.information, i, j)[0] = i == j
    is_known = invert(best.information, SURFACE_UNKNOWNS, SURFACE_UNKNOWNS, inverse)
    for i in range(SURFACE_UNKNOWNS):
        at(inverse, i, i)[0] *= not cloud.held >> i & 1
    axes_about(&fit.model, axes)
    side = -1 if inner(axes[2], patch.axes[1]) < 0 else 1
    for i in range(3):
        u, v = inner(axes[i], patch.axes[0]), inner(axes[i], patch.axes[1])
        h = inner(axes[i], patch.axes[2])
        tilted = -r * v if is_sphere else along * h
        rows[SHIFT_A + i][:] = [h, -r * u, tilted, along * u, -r * r * h]
        if i < 2:
            rows[TILT_A + i][:] = [0, 0, 0 if is_sphere else side * h, side * u, 0]
    rows[RADIUS][:] = [0, 0, 0, 0, -r * fabs(r)]
    for i in range(POSE):
        for j in range(i, POSE):
            pose_entry(fit, i, j)[0] = (
                form(rows[i], inverse, rows[j], SURFACE_UNKNOWNS) if is_known else NAN
            )


cdef int fit_surface(
    Surface surface, const Points* points, const Scatter* scatter, const Options* options, Fit* fit
) except -1 nogil:
    """Fill in the model, the details and the squares, all in the scatter's units."""
    cdef Cloud cloud = Cloud(
        points, scatter, surface, 0, DRAFT_STEP if options.draft else LAST_STEP
    )
    cdef double low = ldexp(options.radius_low, -scatter.scale.x)
    cdef double high = ldexp(options.radius_high, -scatter.scale.x)
    cdef double bound = low
    cdef double along
    cdef Solution best
    cdef Survey survey
    cdef int status = Status.OK
    if not high > 0:  # the radius underflows in the points' units
        return Status.NOT_CONVERGED
    if surface == Surface.SPHERE:
        cloud.held = 1 << SPIN
    elif options.direction_x or options.direction_y or options.direction_z:
        cloud.held = 1 << TILT | 1 << SPIN
    survey_points(points, scatter, &survey)
    if low < high:
        status = search(&cloud, &survey, options, 0, &best)
        bound = min(max(1 / fabs(best.patch.curvature), low), high)
        bound = bound if bound == low or bound == high < INFINITY else 0
    if bound:
        status = search(&cloud, &survey, options, bound, &best)
    status = status or place(&cloud, &best.patch, &along, &fit.model)
    if status:
        return status
    fit.model.level = bound or fit.model.level
    fit.squares = best.squares
    if not options.draft:
        cloud.held |= 1 << CURVATURE if low == high else 0
        if bound and low < high:  # the errors at a bound are those of a free radius
            differentiate(&cloud, <double*>&best)
        set_uncertainty(&cloud, &best, along, fit)
    return Status.OK
