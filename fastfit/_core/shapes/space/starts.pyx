"""Taubin's sphere, and his circle across any direction, from one pass of moments.

With z the squared distance from the centroid, or from the axis through it, the centre is
(C - e)^-1 Cov(p, z) / 2 for the coordinates' covariance C. Here e is the least root of

    h(e) = Var z - 4 e Mean z - Cov(p, z)' (C - e)^-1 Cov(p, z)

and is about the mean squared distance from the surface.
"""

from libc.math cimport M_PI, cos, sin, sqrt

from fastfit._core.base.symmetric cimport dot, entry, form, invert, multiply
from fastfit._core.base.vectors cimport add_multiple, combine, cross, inner, normalise
from fastfit._core.data.points cimport Pass, Reading, sweep
from fastfit._core.solve.scatter cimport kernels
from fastfit._kernels.point_table cimport Block, Model
from fastfit._kernels.space_table cimport Frame, Powers, axes_about

# Newton's steps to the root: enough to rank directions, and enough to start from.
cdef int RANKING_STEPS = 2
cdef int STARTING_STEPS = 8
# Directions tried in the plane of the two widest spreads, where a shallow patch's axis lies.
cdef int IN_PLANE = 16

cdef double TRIED[DIRECTIONS][3][3]  # two vectors across each direction, and then itself


cdef void tabulate_directions() noexcept:
    """Take the principal axes, a fan between the first two, and a Fibonacci spiral."""
    cdef int spiral = DIRECTIONS - 3 - IN_PLANE
    cdef double height, turn
    cdef Model model
    cdef int i
    for i in range(DIRECTIONS):
        if i < 3:
            height, turn = i == 2, M_PI / 2 * i
        elif i < 3 + IN_PLANE:
            height, turn = 0, M_PI * (i - 2.5) / IN_PLANE
        else:
            height, turn = (i - 2.5 - IN_PLANE) / spiral, M_PI * (3 - sqrt(5)) * i
        model.normal_x = sqrt(1 - height * height) * cos(turn)
        model.normal_y, model.normal_z = sqrt(1 - height * height) * sin(turn), height
        axes_about(&model, TRIED[i])


tabulate_directions()


cdef void add_powers(const Block* block, const void* frame, void* sums) noexcept nogil:
    kernels.powers(block, <const Frame*>frame, <Powers*>sums)


cdef Pass POWER_PASS = Pass(add_powers, NULL, sizeof(Powers), 1, Reading.SELECTED)


cdef inline int power_index(int seconds, int thirds) noexcept nogil:
    """Return where Powers keeps the product with so many factors of v and of h."""
    return (seconds + thirds) * (seconds + thirds + 1) // 2 + thirds


cdef int survey_points(
    const Points* points, const Scatter* scatter, Survey* survey
) except -1 nogil:
    cdef double total = scatter.spread[0] + scatter.spread[1] + scatter.spread[2]
    cdef int[6] seconds = [0, 1, 0, 2, 1, 0]
    cdef int[6] thirds = [0, 0, 1, 0, 1, 2]
    cdef double[6] means = [scatter.spread[0], 0, 0, scatter.spread[1], 0, scatter.spread[2]]
    cdef double per = 1 / scatter.weight
    cdef Frame frame = scatter.frame
    cdef Powers sums
    cdef int i, k
    survey.scatter, survey.unit = scatter, sqrt(total * per)
    for i in range(3):
        survey.variances[i] = scatter.spread[i] / total
        for k in range(3):
            frame.axes[i][k] /= survey.unit
    sweep(points, &scatter.scale, &POWER_PASS, &frame, &sums)
    for i in range(6):
        for k in range(3):
            survey.with_coordinates[k][i] = (
                per * sums.third[power_index(seconds[i] + (k == 1), thirds[i] + (k == 2))]
            )
        for k in range(i, 6):
            survey.with_products[entry(6, i, k)] = (
                per * sums.fourth[power_index(seconds[i] + seconds[k], thirds[i] + thirds[k])]
                - (means[i] / total) * (means[k] / total)
            )
    return 0


cdef inline double taubin(
    const Survey* survey, const double (*axes)[3], int size, int steps, double* centre
) noexcept nogil:
    """Fit in the first `size` of these axes; return the root, and the centre's place on them."""
    cdef double z[6]
    cdef double covariance[6]
    cdef double inverse[6]
    cdef double principal[3]
    cdef double with_z[3]
    cdef double mean = 0
    cdef double root = 0
    cdef double variance, value, slope, step
    cdef int i, j, k, turn
    for i in range(3):
        for j in range(i, 3):
            z[entry(3, i, j)] = i == j
            if size == 2:  # less the square of the place along the axis
                z[entry(3, i, j)] -= axes[2][i] * axes[2][j] * (2 - (i == j))
    variance = form(z, survey.with_products, z, 6)
    for k in range(3):
        principal[k] = dot(survey.with_coordinates[k], z, 6)
    for i in range(size):
        with_z[i], centre[i] = inner(axes[i], principal), 0
        for j in range(i, size):
            covariance[entry(size, i, j)] = 0
            for k in range(3):
                covariance[entry(size, i, j)] += survey.variances[k] * axes[i][k] * axes[j][k]
        mean += covariance[entry(size, i, i)]
    for turn in range(steps):  # on h(e) det(C - e), which is convex up to the root
        if not invert(covariance, size, size, inverse):
            return root if turn else variance
        multiply(inverse, with_z, size, centre)
        value = variance - 4 * mean * root - dot(centre, with_z, size)
        slope = 4 * mean + dot(centre, centre, size)
        for i in range(size):
            slope += value * inverse[entry(size, i, i)]
            centre[i] /= 2
        step = value / slope
        root += step
        if not step > 1e-3 * root:
            break
        for i in range(size):
            covariance[entry(size, i, i)] -= step
    return root


cdef inline void place_patch(
    const Survey* survey, const double (*axes)[3], int size, Patch* patch
) noexcept nogil:
    """Give the patch its anchor, nearest the centroid; its inward normal h; and its curvature."""
    cdef const Frame* frame = &survey.scatter.frame
    cdef double centre[3]
    cdef double inward[3]
    cdef double mean = 1
    cdef double distance, radius
    cdef int k
    centre[2] = 0
    taubin(survey, axes, size, STARTING_STEPS, centre)
    for k in range(3 if size == 2 else 0):
        mean -= survey.variances[k] * axes[2][k] * axes[2][k]
    distance = sqrt(inner(centre, centre))
    radius = sqrt(distance * distance + mean)
    if not normalise(centre):
        centre[0], centre[1], centre[2] = 1, 0, 0
    combine(centre, axes, inward)
    combine(inward, frame.axes, patch.axes[2])
    for k in range(3):
        patch.anchor[k] = frame.offset[k]
    add_multiple(patch.anchor, -survey.unit * mean / (distance + radius), patch.axes[2])
    patch.curvature = 1 / (radius * survey.unit)


cdef void algebraic_sphere(const Survey* survey, Patch* patch) noexcept nogil:
    cdef Model model
    place_patch(survey, TRIED[2], 3, patch)
    model.normal_x, model.normal_y = patch.axes[2][0], patch.axes[2][1]
    model.normal_z = patch.axes[2][2]
    axes_about(&model, patch.axes)


cdef void algebraic_cylinder(const Survey* survey, const double* axis, Patch* patch) noexcept nogil:
    cdef const Frame* frame = &survey.scatter.frame
    cdef double axes[3][3]
    cdef Model model
    cdef int k
    model.normal_x, model.normal_y = inner(frame.axes[0], axis), inner(frame.axes[1], axis)
    model.normal_z = inner(frame.axes[2], axis)
    axes_about(&model, axes)
    place_patch(survey, axes, 2, patch)
    for k in range(3):
        patch.axes[1][k] = axis[k]
    cross(axis, patch.axes[2], patch.axes[0])


cdef void rate_directions(const Survey* survey, double (*axes)[3], double* losses) noexcept nogil:
    """Give each direction that is tried, and about the mean squared distance from its cylinder."""
    cdef double centre[3]
    cdef int i
    for i in range(DIRECTIONS):
        losses[i] = taubin(survey, TRIED[i], 2, RANKING_STEPS, centre)
        combine(TRIED[i][2], survey.scatter.frame.axes, axes[i])
