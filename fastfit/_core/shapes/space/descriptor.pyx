"""What the descriptors of all the shapes in space have in common."""

from fastfit._core.base.arguments cimport choose_radius
from fastfit._core.base.types cimport CONSTRAINED, default_options
from fastfit._core.shapes.circle.descriptor cimport circle_limits, circumference, radius_of
from fastfit._core.shapes.descriptor cimport Metric, endless, move_anchor, move_flat
from fastfit._core.shapes.space.flats cimport flat_limits
from fastfit._kernels.point_table cimport SPACE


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
