# cython: language_level=3
"""A shape that the library does not have: a level, y = c, which counts the calls made of it."""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY
from libc.string cimport memset

from fastfit._core.base.types cimport Fit, Options, Points, Status, default_options
from fastfit._core.data.points cimport Buffer, pair_block, read_block, view_block
from fastfit._core.robust.fit cimport fit_robust
from fastfit._core.shapes.descriptor cimport BandLimits, Metric, Resolution, Shape, endless
from fastfit._kernels.point_table cimport WEIGHTED, Block, Model, X, Y, planar, weights_of

cdef int drawn
cdef bint refuses


cdef bint through_sample(
    const Block* block, const int* chosen, const Options* _options, Model* model
) noexcept nogil:
    global drawn
    drawn += 1
    model[0] = planar(0, block.values[Y][chosen[0]], 0, 1, 0)
    return not refuses


cdef void residuals(const Block* block, const Model* model, double* out) noexcept nogil:
    cdef int i
    for i in range(block.count):
        out[i] = block.values[Y][i] - model.y


cdef void places(
    const Block* block, const Model* _model, double x, double _y, double* out
) noexcept nogil:
    cdef int i
    for i in range(block.count):
        out[i] = block.values[X][i] - x


cdef BandLimits limits(const Model* _model, const Resolution* _grid, double _reach) noexcept nogil:
    return BandLimits(DBL_EPSILON, 0, INFINITY, 1)


cdef int fit_level(const Points* points, const Options* _options, Fit* fit) except -1 nogil:
    """The points must fit in one block."""
    cdef Buffer buffer
    cdef Block block
    cdef double weight
    cdef int i
    read_block(points, 0, NULL, &buffer, &block)
    memset(fit, 0, sizeof(Fit))
    for i in range(block.count):
        weight = weights_of(&block)[i] if block.extras == WEIGHTED else 1
        fit.weight += weight
        fit.model.y += weight / fit.weight * (block.values[Y][i] - fit.model.y)
    fit.n = block.count
    return Status.OK if block.count else Status.NO_POINTS


def fit(double[::1] x, double[::1] y, unsigned char[::1] inliers, threshold=0, samples=0, refuse=0):
    """Return the level, and how many samples were tried."""
    global drawn, refuses
    cdef Block block = pair_block(&x[0], &y[0], len(x))
    cdef Options options
    cdef Points points
    cdef Shape shape
    cdef Fit result
    memset(&shape, 0, sizeof(shape))
    shape.dimension, shape.codimension, shape.parameters, shape.sample_size = 2, 1, 1, 1
    shape.metric, shape.fit, shape.through_sample = Metric.DISTANCE, fit_level, through_sample
    shape.residuals = shape.rough_residuals = residuals
    shape.size = shape.length = endless
    shape.places, shape.band_limits = places, limits
    default_options(&options)
    options.robust, options.threshold, options.samples = True, threshold, samples
    view_block(&block, &points)
    drawn, refuses = 0, refuse
    if fit_robust(&shape, &points, &options, &result, &inliers[0]):
        raise ValueError("no level was fitted")
    return result.model.y, drawn
