"""The fit and the descriptor of circles in space."""

from fastfit._core.base.types cimport Fit, Options, Points, Status
from fastfit._core.base.vectors cimport add_multiple, cross, inner, normalise
from fastfit._core.data.points cimport Buffer, convert_if_short
from fastfit._core.shapes.descriptor cimport Shape
from fastfit._core.shapes.space.descriptor cimport (
    SpaceDescriptor,
    describe_round,
    pose_columns,
    pose_fields,
    radius_flag,
)
from fastfit._core.shapes.space.flats cimport add_plane_tilts, check_plane
from fastfit._core.shapes.space.pose cimport (
    POSE,
    RADIUS,
    SHIFT_A,
    SHIFT_B,
    SHIFT_NORMAL,
    TILT_A,
    TILT_B,
    finish_pose,
    pose_entry,
    set_normal,
    start_pose,
)
from fastfit._core.shapes.space.samples cimport circle_across, take_sample
from fastfit._core.shapes.space.surface cimport Surface, fit_surface
from fastfit._core.solve.scatter cimport Scatter, kernels, measure_scatter
from fastfit._kernels.point_table cimport Block, Extras, Model
from fastfit._kernels.space_table cimport axes_about


cdef void add_plane_errors(const Scatter* scatter, double factor, Fit* fit) noexcept nogil:
    """Add the plane's errors. It tilts about the centroid, which moves a centre away from that."""
    cdef const double* origin = &scatter.frame.origin[0]
    cdef double[3] arm = [fit.model.x - origin[0], fit.model.y - origin[1], fit.model.z - origin[2]]
    cdef double axes[3][3]
    cdef double lift
    cdef int i, j
    add_multiple(arm, -1, scatter.frame.offset)
    add_plane_tilts(scatter, factor, fit)
    axes_about(&fit.model, axes)
    for i in range(2):
        lift = 0
        for j in range(2):
            lift -= inner(arm, axes[j]) * pose_entry(fit, TILT_A + i, TILT_A + j)[0]
        pose_entry(fit, SHIFT_NORMAL, TILT_A + i)[0] = lift
        pose_entry(fit, SHIFT_NORMAL, SHIFT_NORMAL)[0] -= inner(arm, axes[i]) * lift


cdef int fit_circle(const Points* given, const Options* options, Fit* fit) except -1 nogil:
    """Take the best plane, and then the best circle in it, as NIST's reference fits do."""
    cdef Options upright = options[0]
    cdef double squares, within, across
    cdef Py_ssize_t freedom
    cdef int k
    cdef Points points = given[0]
    cdef Scatter scatter
    cdef Buffer buffer
    cdef int status
    fit.flags = radius_flag(options)
    if measure_scatter(given, &scatter):
        return Status.BAD_VALUE
    convert_if_short(&points, &buffer)
    status = start_pose(&scatter, 3, fit) or check_plane(&scatter)
    if status:
        return status
    upright.direction_x, upright.direction_y = scatter.frame.axes[2][0], scatter.frame.axes[2][1]
    upright.direction_z = scatter.frame.axes[2][2]
    status = fit_surface(Surface.CYLINDER, &points, &scatter, &upright, fit)
    if status:
        return status
    squares, freedom = fit.squares + scatter.spread[2], 2 * fit.n - 6 + (fit.flags != 0)
    if squares > 0 and not options.draft:  # the noise in the plane and across it may differ
        within = fit.squares / (freedom - (fit.n - 3)) * (freedom / squares)
        across = scatter.spread[2] / (fit.n - 3) * (freedom / squares)
        for k in range(POSE * (POSE + 1) // 2):
            fit.details[k] *= within
        add_plane_errors(&scatter, across, fit)
    return finish_pose(squares, freedom, fit)


cdef bint circle_through_sample(
    const Block* block, const int* chosen, const Options* options, Model* circle
) noexcept nogil:
    cdef double others[2][3]
    cdef double normal[3]
    cdef double unit = take_sample(block, chosen, 3, others, circle)
    cross(others[0], others[1], normal)
    if not normalise(normal):
        return False
    set_normal(circle, normal)
    return circle_across(others, unit, options, circle)


cdef void describe_circle(const Options* options, Extras _extras, Shape* shape) noexcept nogil:
    describe_round(options, 6, shape)
    shape.codimension = 2
    shape.fit, shape.through_sample, shape.sample_size = fit_circle, circle_through_sample, 3
    shape.residuals = shape.rough_residuals = kernels.circle_residuals
    shape.places = kernels.places_around


cdef class Circle3DDescriptor(SpaceDescriptor):
    def __init__(self):
        self.describe = describe_circle
        blocks = [SHIFT_A, SHIFT_B, RADIUS], [SHIFT_NORMAL, TILT_A, TILT_B]
        super().__init__(
            "circle in space",
            methods=("geometric",),
            columns=pose_columns("normal", "radius", blocks),
            fields=pose_fields("center", "normal", True),
            estimates=("center", "normal", "radius"),
            causes={
                Status.ISOTROPIC: "the points lie near no one plane, so they fix no circle",
                Status.UNBOUNDED: "a straight line fits these points better than any circle",
            },
        )


CIRCLE3D = Circle3DDescriptor()
