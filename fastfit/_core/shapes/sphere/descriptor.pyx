"""The fit and the descriptor of spheres."""

from libc.math cimport fabs, sqrt

from fastfit._core.base.types cimport Fit, Options, Points, Status
from fastfit._core.base.vectors cimport add_multiple, combine, cross, inner
from fastfit._core.data.points cimport Buffer, convert_if_short
from fastfit._core.shapes.circle.descriptor cimport circle_limits
from fastfit._core.shapes.descriptor cimport RADIUS_SLACK, BandLimits, Resolution, Shape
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
    SHIFT_NORMAL,
    finish_pose,
    set_normal,
    start_pose,
)
from fastfit._core.shapes.space.samples cimport move_by, take_sample
from fastfit._core.shapes.space.surface cimport Surface, fit_surface
from fastfit._core.solve.scatter cimport Scatter, is_rounding, kernels, measure_scatter
from fastfit._kernels.point_table cimport Block, Extras, Model

# Four points fix no sphere if their tetrahedron's volume is under this share of its size cubed.
cdef double FLATTEST_SAMPLE = 1e-12


cdef int fit_sphere(const Points* given, const Options* options, Fit* fit) except -1 nogil:
    cdef Points points = given[0]
    cdef Scatter scatter
    cdef Buffer buffer
    cdef int status
    fit.flags = radius_flag(options)
    if measure_scatter(given, &scatter):
        return Status.BAD_VALUE
    convert_if_short(&points, &buffer)
    status = start_pose(&scatter, 4, fit)
    if status or is_rounding(&scatter, 2):
        return status or Status.COLLINEAR
    status = fit_surface(Surface.SPHERE, &points, &scatter, options, fit)
    return status or finish_pose(fit.squares, fit.n - 4 + (fit.flags != 0), fit)


cdef bint sphere_through_sample(
    const Block* block, const int* chosen, const Options* options, Model* sphere
) noexcept nogil:
    """Solve by Cramer's rule. A radius just out of bounds is brought in, about the points' mean."""
    cdef double[3] upright = [0, 0, 1]
    cdef double[3] quarters = [0.25, 0.25, 0.25]
    cdef double others[3][3]
    cdef double faces[3][3]
    cdef double halves[3]
    cdef double centre[3]
    cdef double mean[3]
    cdef double unit = take_sample(block, chosen, 4, others, sphere)
    cdef double volume, radius
    cdef int i
    for i in range(3):
        cross(others[(i + 1) % 3], others[(i + 2) % 3], faces[i])
    volume = inner(others[0], faces[0])
    for i in range(3):
        halves[i] = 0.5 * inner(others[i], others[i]) / volume
    combine(halves, faces, centre)
    radius = unit * sqrt(inner(centre, centre))
    sphere.level = min(max(radius, options.radius_low), options.radius_high)
    move_by(sphere, unit, centre)
    combine(quarters, others, mean)
    add_multiple(centre, -1, mean)
    move_by(sphere, unit * (sphere.level / radius - 1), centre)
    set_normal(sphere, upright)
    radius /= sphere.level
    return fabs(volume) > FLATTEST_SAMPLE and 1 / RADIUS_SLACK <= radius <= RADIUS_SLACK


cdef BandLimits sphere_limits(
    const Model* sphere, const Resolution* grid, double reach
) noexcept nogil:
    """A small sphere's area falls with the square of its radius."""
    cdef BandLimits limits = circle_limits(sphere, grid, reach)
    limits.length *= min(sphere.level / reach, 1.0)
    return limits


cdef void describe_sphere(const Options* options, Extras _extras, Shape* shape) noexcept nogil:
    describe_round(options, 4, shape)
    shape.fit, shape.through_sample, shape.sample_size = fit_sphere, sphere_through_sample, 4
    shape.residuals = shape.rough_residuals = kernels.sphere_residuals
    shape.places = kernels.places_on_sphere
    shape.band_limits = sphere_limits


cdef class SphereDescriptor(SpaceDescriptor):
    def __init__(self):
        self.describe = describe_sphere
        super().__init__(
            "sphere",
            methods=("geometric",),
            columns=pose_columns("pole", "radius", ([SHIFT_A, SHIFT_B, SHIFT_NORMAL, RADIUS],)),
            fields=pose_fields("center", None, True),
            estimates=("center", "radius"),
            causes={
                Status.COLLINEAR: "the points are coplanar, so they fix no sphere",
                Status.UNBOUNDED: "a plane fits these points better than any sphere",
            },
        )


SPHERE = SphereDescriptor()
