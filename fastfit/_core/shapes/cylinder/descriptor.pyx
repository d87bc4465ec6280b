"""The fit and the descriptor of cylinders."""

from libc.math cimport fabs

from fastfit._core.data.conversion import float_values

from fastfit._core.base.types cimport Fit, Options, Points, Status
from fastfit._core.base.vectors cimport inner, normalise
from fastfit._core.data.points cimport Buffer, convert_if_short
from fastfit._core.shapes.cylinder.five_points cimport cylinder_through
from fastfit._core.shapes.descriptor cimport Shape
from fastfit._core.shapes.space.descriptor cimport (
    SpaceDescriptor,
    describe_round,
    pose_columns,
    pose_fields,
    radius_flag,
)
from fastfit._core.shapes.space.pose cimport (
    RADIUS,
    SHIFT_A,
    SHIFT_B,
    TILT_A,
    TILT_B,
    finish_pose,
    set_normal,
    start_pose,
)
from fastfit._core.shapes.space.samples cimport circle_across, take_sample
from fastfit._core.shapes.space.surface cimport Surface, fit_surface
from fastfit._core.solve.scatter cimport Scatter, is_rounding, kernels, measure_scatter
from fastfit._kernels.point_table cimport Block, Extras, Model

cdef enum:
    PARAMETERS = 5  # four of the axis, and the radius
    GIVEN_DIRECTION = 1 << 10  # in Fit.flags, as pickles store them


cdef inline bint has_direction(const Options* options) noexcept nogil:
    return options.direction_x or options.direction_y or options.direction_z


cdef inline int parameters_of(int flags) noexcept nogil:
    return PARAMETERS - (flags & ~GIVEN_DIRECTION != 0) - (2 if flags & GIVEN_DIRECTION else 0)


cdef bint is_flat(const Scatter* scatter, const Options* options) noexcept nogil:
    """Whether the points lie in a plane; given the axis, in one along it, or on a line."""
    cdef double[3] axis = [options.direction_x, options.direction_y, options.direction_z]
    return is_rounding(scatter, 2) and (
        is_rounding(scatter, 1)
        or fabs(inner(scatter.frame.axes[2], axis)) <= 16 * scatter.precision
    )


cdef int fit_cylinder(const Points* given, const Options* options, Fit* fit) except -1 nogil:
    cdef Points points = given[0]
    cdef Scatter scatter
    cdef Buffer buffer
    cdef int status
    fit.flags = radius_flag(options) | (GIVEN_DIRECTION if has_direction(options) else 0)
    if measure_scatter(given, &scatter):
        return Status.BAD_VALUE
    convert_if_short(&points, &buffer)
    status = start_pose(&scatter, 3 if has_direction(options) else PARAMETERS + 1, fit)
    if status or is_flat(&scatter, options):
        return status or Status.COLLINEAR
    status = fit_surface(Surface.CYLINDER, &points, &scatter, options, fit)
    return status or finish_pose(fit.squares, fit.n - parameters_of(fit.flags), fit)


cdef bint cylinder_through_sample(
    const Block* block, const int* chosen, const Options* options, Model* cylinder
) noexcept nogil:
    cdef double[3] axis = [options.direction_x, options.direction_y, options.direction_z]
    cdef double others[PARAMETERS][3]
    cdef double unit = take_sample(
        block, chosen, 3 if has_direction(options) else PARAMETERS + 1, others, cylinder
    )
    if not (has_direction(options) or cylinder_through(others, axis)):
        return False
    set_normal(cylinder, axis)
    return circle_across(others, unit, options, cylinder)


cdef void describe_cylinder(const Options* options, Extras _extras, Shape* shape) noexcept nogil:
    describe_round(options, 3 if has_direction(options) else PARAMETERS, shape)
    shape.sample_size = 3 if has_direction(options) else PARAMETERS + 1
    shape.fit, shape.through_sample, shape.cost = fit_cylinder, cylinder_through_sample, 200
    shape.residuals = shape.rough_residuals = kernels.cylinder_residuals
    shape.places = kernels.places_around


cdef class CylinderDescriptor(SpaceDescriptor):
    def __init__(self):
        self.describe = describe_cylinder
        block = [SHIFT_A, SHIFT_B, TILT_A, TILT_B, RADIUS]
        super().__init__(
            "cylinder",
            methods=("geometric",),
            columns=pose_columns("direction", "radius", (block,)),
            fields=pose_fields("point", "direction", True),
            estimates=("point", "direction", "radius"),
            causes={
                Status.COLLINEAR: "the points are coplanar, so they fix no one cylinder; for a "
                "slice across it, give its direction",
                Status.UNBOUNDED: "a plane fits these points better than any cylinder",
            },
        )
        self.held[GIVEN_DIRECTION] = 2

    cdef int choose(
        self, Options* options, object method, object constraint, tuple errors, bint is_cloud
    ) except -1:
        cdef double axis[3]
        radius, direction = constraint
        SpaceDescriptor.choose(self, options, method, radius, errors, is_cloud)
        if direction is not None:
            values = float_values(direction, "direction")
            if values.shape != (3,):
                raise ValueError(f"direction must be one vector (x, y, z), not {direction!r}")
            axis[0], axis[1], axis[2] = values
            if not normalise(axis):
                raise ValueError(f"direction must be finite and not zero, not {direction!r}")
            options.direction_x, options.direction_y = axis[0], axis[1]
            options.direction_z = axis[2]
        return 0

    cdef int needs(self, const Fit* fit) noexcept:
        return 3 if fit.flags & GIVEN_DIRECTION else PARAMETERS + 1


CYLINDER = CylinderDescriptor()
