"""The fit and the descriptor of lines in space."""

from fastfit._core.base.types cimport Fit, Options, Points, Status
from fastfit._core.base.vectors cimport normalise
from fastfit._core.shapes.descriptor cimport Shape
from fastfit._core.shapes.space.descriptor cimport (
    SpaceDescriptor,
    describe_flat,
    pose_columns,
    pose_fields,
)
from fastfit._core.shapes.space.flats cimport solve_line, solve_run
from fastfit._core.shapes.space.pose cimport SHIFT_A, SHIFT_B, TILT_A, TILT_B, set_normal
from fastfit._core.shapes.space.samples cimport take_sample
from fastfit._core.solve.scatter cimport Scatter, kernels, measure_scatter
from fastfit._kernels.point_table cimport Block, Extras, Model


cdef int fit_line(const Points* points, const Options* _options, Fit* fit) except -1 nogil:
    cdef Scatter scatter
    return measure_scatter(points, &scatter) or solve_line(&scatter, fit)


cdef int fit_line_run(
    const Points* source, const Block* blocks, int count, const Options* _options, Fit* fits
) except -1 nogil:
    return solve_run(solve_line, source, blocks, count, fits)


cdef bint line_through_sample(
    const Block* block, const int* chosen, const Options* _options, Model* line
) noexcept nogil:
    cdef double others[1][3]
    take_sample(block, chosen, 2, others, line)
    if not normalise(others[0]):
        return False
    set_normal(line, others[0])
    return True


cdef void describe_line(const Options* _options, Extras _extras, Shape* shape) noexcept nogil:
    describe_flat(2, shape)
    shape.fit, shape.fit_run = fit_line, fit_line_run
    shape.through_sample = line_through_sample
    shape.residuals = shape.rough_residuals = kernels.line_residuals
    shape.places = kernels.places_along


cdef class Line3DDescriptor(SpaceDescriptor):
    def __init__(self):
        self.describe = describe_line
        super().__init__(
            "line in space",
            methods=("orthogonal",),
            columns=pose_columns("direction", None, ([SHIFT_A], [SHIFT_B], [TILT_A], [TILT_B])),
            fields=pose_fields("point", "direction", False),
            estimates=("point", "direction"),
            causes={
                Status.ISOTROPIC: "the points are equally spread in their two widest directions, "
                "so no line fits better than another"
            },
        )


LINE3D = Line3DDescriptor()
