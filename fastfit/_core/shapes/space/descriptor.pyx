"""What the descriptors of the shapes in space share: their Shape, options, columns and fields."""

from libc.math cimport sqrt
from libc.string cimport memset

from fastfit._core.base.arguments cimport choose_radius
from fastfit._core.base.symmetric cimport entry, form
from fastfit._core.base.types cimport CONSTRAINED, Fit, default_options
from fastfit._core.shapes.circle.descriptor cimport circle_limits, circumference, radius_of
from fastfit._core.shapes.descriptor cimport Metric, endless, move_anchor, move_flat
from fastfit._core.shapes.fields cimport Getter, grown, matrix, number, residual_fields, vector
from fastfit._core.shapes.space.flats cimport flat_limits
from fastfit._core.shapes.space.pose cimport POSE, RADIUS, SHIFT_A, TILT_A
from fastfit._kernels.point_table cimport SPACE
from fastfit._kernels.space_table cimport axes_about


cdef enum:  # the public parameters
    ANCHOR = 0
    NORMAL = 3
    SIZE = 6
    PARAMETERS = 7

cdef tuple POSE_NAMES = ("shift_a", "shift_b", "shift_normal", "tilt_a", "tilt_b", "radius")


cdef void describe_flat(int codimension, Shape* shape) noexcept nogil:
    shape.dimension, shape.codimension = SPACE, codimension
    shape.sample_size = SPACE + 1 - codimension
    shape.parameters = shape.sample_size * codimension
    shape.metric = Metric.DISTANCE
    shape.is_closed = shape.has_drafts = False
    shape.simpler, shape.fit_run, shape.cost = NULL, NULL, 4
    shape.size = shape.length = endless
    shape.band_limits = flat_limits
    shape.translate = move_flat if codimension == 1 else move_anchor


cdef int radius_flag(const Options* options) noexcept nogil:
    return CONSTRAINED if options.radius_low == options.radius_high else 0


cdef void describe_round(const Options* options, int parameters, Shape* shape) noexcept nogil:
    describe_flat(1, shape)
    shape.parameters = parameters - (options.radius_low == options.radius_high)
    shape.is_closed = shape.has_drafts = True
    shape.cost = 60
    shape.size, shape.length = radius_of, circumference
    shape.band_limits = circle_limits
    shape.translate = move_anchor


cdef class SpaceDescriptor(Descriptor):
    """Its constraint is the radius of a round shape. A flat one takes none."""

    cdef int choose(
        self, Options* options, object method, object constraint, tuple errors, bint _is_cloud
    ) except -1:
        default_options(options)
        if not (method is None or isinstance(method, str) and method in self.methods):
            raise ValueError(
                f"a {self.name} has only method={self.methods[0]!r}, not {method!r}; "
                "for a shape in the plane, pass two columns"
            )
        if errors is not None or constraint is not None and not self.shape.is_closed:
            raise ValueError(f"a {self.name} takes weights, but no sigmas and no `through`")
        return choose_radius(options, constraint)


cdef dict pose_columns(str normal, str level, tuple blocks):
    """Name the model's columns, and the covariances within each block of the pose's unknowns."""
    columns = {axis: axis for axis in "xyz"}
    columns |= {f"{normal}_{axis}": f"normal_{axis}" for axis in "xyz"}
    columns |= {} if level is None else {level: "level"}
    for block in blocks:
        for index, row in enumerate(block):
            for column in block[index:]:
                name = f"{POSE_NAMES[row]}_by_{POSE_NAMES[column]}"
                columns[name] = f"detail_{entry(POSE, row, column)}"
    return columns


cdef void find_rows(const Fit* fit, double (*rows)[POSE]) noexcept nogil:
    """Give each parameter's derivatives by the pose."""
    cdef double axes[3][3]
    cdef int i, k
    axes_about(&fit.model, axes)
    memset(rows, 0, PARAMETERS * POSE * sizeof(double))
    for k in range(3):
        for i in range(3):
            rows[ANCHOR + k][SHIFT_A + i] = axes[i][k]
        for i in range(2):
            rows[NORMAL + k][TILT_A + i] = axes[i][k]
    rows[SIZE][RADIUS] = 1


cdef inline int length_power(int parameter) noexcept nogil:
    return not NORMAL <= parameter < SIZE


cdef void write_errors(const Fit* fit, int first, int count, double* out) noexcept nogil:
    cdef double rows[PARAMETERS][POSE]
    cdef int k
    find_rows(fit, rows)
    for k in range(count):
        out[k] = sqrt(
            fit.variance * max(form(rows[first + k], fit.details, rows[first + k], POSE), 0.0)
        )
        out[k] = grown(out[k], fit.scale.y * length_power(first))


cdef void write_matrix(const Fit* fit, int count, bint has_normal, double* out) noexcept nogil:
    cdef double rows[PARAMETERS][POSE]
    cdef int i, j, row, column
    find_rows(fit, rows)
    for i in range(count):
        for j in range(i, count):
            row = i if has_normal or i < NORMAL else SIZE
            column = j if has_normal or j < NORMAL else SIZE
            out[count * i + j] = out[count * j + i] = grown(
                fit.variance * form(rows[row], fit.details, rows[column], POSE),
                fit.scale.y * (length_power(row) + length_power(column)),
            )


cdef void get_anchor(const Fit* fit, double* out) noexcept nogil:
    out[0], out[1], out[2] = fit.model.x, fit.model.y, fit.model.z


cdef void get_normal(const Fit* fit, double* out) noexcept nogil:
    out[0], out[1], out[2] = fit.model.normal_x, fit.model.normal_y, fit.model.normal_z


cdef void get_radius(const Fit* fit, double* out) noexcept nogil:
    out[0] = fit.model.level


cdef void anchor_stderr(const Fit* fit, double* out) noexcept nogil:
    write_errors(fit, ANCHOR, 3, out)


cdef void normal_stderr(const Fit* fit, double* out) noexcept nogil:
    write_errors(fit, NORMAL, 3, out)


cdef void radius_stderr(const Fit* fit, double* out) noexcept nogil:
    write_errors(fit, SIZE, 1, out)


cdef void without_radius(const Fit* fit, double* out) noexcept nogil:
    write_matrix(fit, 6, True, out)


cdef void without_normal(const Fit* fit, double* out) noexcept nogil:
    write_matrix(fit, 4, False, out)


cdef void with_both(const Fit* fit, double* out) noexcept nogil:
    write_matrix(fit, 7, True, out)


cdef list pose_fields(str anchor, str normal, bint has_radius):
    """`anchor` and `normal` are the shape's names for them; a sphere's normal is None."""
    cdef Getter covariance = with_both
    cdef int size = 7
    where = "The centre." if anchor == "center" else "Its point nearest the points' centroid."
    values = [vector(anchor, get_anchor, "xyz", where).copying(tuple("xyz"))]
    errors = [vector(f"{anchor}_stderr", anchor_stderr, "xyz", f"The errors of `{anchor}`.")]
    if normal is None:
        covariance, size = without_normal, 4
    else:
        doc = "A unit vector, whose largest component is positive."
        columns = tuple([f"{normal}_{axis}" for axis in "xyz"])
        values.append(vector(normal, get_normal, "xyz", doc).copying(columns))
        errors.append(
            vector(f"{normal}_stderr", normal_stderr, "xyz", f"The errors of `{normal}`.")
        )
    if has_radius:
        values.append(number("radius", get_radius, "The radius.").copying(("radius",)))
        errors.append(
            number("radius_stderr", radius_stderr, "Its standard error; 0 if it was fixed.")
        )
    else:
        covariance, size = without_radius, 6
    doc = f"The covariance of ({', '.join([field.name for field in values])})."
    return [*values, *residual_fields(), *errors, matrix("covariance", covariance, size, doc)]
