"""The fit and the descriptor of planes."""

from fastfit._core.base.types cimport Fit, Options, Points, Status
from fastfit._core.base.vectors cimport cross, inner, normalise
from fastfit._core.shapes.descriptor cimport Shape
from fastfit._core.shapes.space.descriptor cimport (
    SpaceDescriptor,
    describe_flat,
    pose_columns,
    pose_fields,
)
from fastfit._core.shapes.space.flats cimport solve_plane, solve_run
from fastfit._core.shapes.space.pose cimport SHIFT_NORMAL, TILT_A, TILT_B, set_normal
from fastfit._core.shapes.space.samples cimport take_sample
from fastfit._core.solve.scatter cimport Scatter, kernels, measure_scatter
from fastfit._kernels.point_table cimport Block, Extras, Model

# Three points fix no plane if their triangle's area is under this share of its size squared.
cdef double THINNEST_SAMPLE = 1e-12


cdef int fit_plane(const Points* points, const Options* _options, Fit* fit) except -1 nogil:
    cdef Scatter scatter
    return measure_scatter(points, &scatter) or solve_plane(&scatter, fit)


cdef int fit_plane_run(
    const Points* source, const Block* blocks, int count, const Options* _options, Fit* fits
) except -1 nogil:
    return solve_run(solve_plane, source, blocks, count, fits)


cdef bint plane_through_sample(
    const Block* block, const int* chosen, const Options* _options, Model* plane
) noexcept nogil:
    cdef double others[2][3]
    cdef double normal[3]
    take_sample(block, chosen, 3, others, plane)
    cross(others[0], others[1], normal)
    if not inner(normal, normal) > THINNEST_SAMPLE * THINNEST_SAMPLE:
        return False
    normalise(normal)
    set_normal(plane, normal)
    return True


cdef void describe_plane(const Options* _options, Extras _extras, Shape* shape) noexcept nogil:
    describe_flat(1, shape)
    shape.fit, shape.fit_run = fit_plane, fit_plane_run
    shape.through_sample = plane_through_sample
    shape.residuals = shape.rough_residuals = kernels.plane_residuals
    shape.places = kernels.places_across


cdef class PlaneDescriptor(SpaceDescriptor):
    def __init__(self):
        self.describe = describe_plane
        super().__init__(
            "plane",
            methods=("orthogonal",),
            columns=pose_columns("normal", "level", ([SHIFT_NORMAL], [TILT_A, TILT_B])),
            fields=pose_fields("point", "normal", False),
            estimates=("point", "normal"),
            causes={
                Status.ISOTROPIC: "the points are equally spread in their two narrowest "
                "directions, so no plane fits better than another"
            },
        )


PLANE = PlaneDescriptor()
