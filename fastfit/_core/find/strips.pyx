"""Collect the points around a trace, and measure and fit them."""

from libc.math cimport INFINITY, fabs, sqrt

from fastfit._core.base.types cimport Fit
from fastfit._core.data.points cimport kernels, pair_block, view_block
from fastfit._core.find.tree cimport Disc, gather_strip
from fastfit._kernels.point_table cimport BLOCK, PADDED, Block, X, Y


cdef inline Block block_at(const Strip* strip, int start) noexcept nogil:
    return pair_block(strip.x + start, strip.y + start, min(strip.count - start, <int>BLOCK))


cdef void view_strip(const Strip* strip, int most, Points* points) noexcept nogil:
    """View an even sample of at most so many points."""
    cdef int stride = (strip.count - 1) // most + 1
    cdef Block whole = pair_block(strip.x, strip.y, (strip.count - 1) // stride + 1)
    view_block(&whole, points)
    points.values[X].stride *= stride
    points.values[Y].stride *= stride


cdef void find_residuals(const Trace* trace, Strip* strip) noexcept nogil:
    cdef int start = 0
    cdef Block block
    while start < strip.count:
        block = block_at(strip, start)
        trace.kind.shape.residuals(&block, &trace.model, strip.residual + start)
        start += BLOCK


cdef void find_places(const Trace* trace, Strip* strip) noexcept nogil:
    cdef int start = 0
    cdef Block block
    while start < strip.count:
        block = block_at(strip, start)
        trace.kind.shape.places(
            &block, &trace.model, trace.anchor_x, trace.anchor_y, strip.place + start
        )
        start += BLOCK


cdef void look_around(
    Survey* survey, const Trace* trace, double width, double sight
) noexcept nogil:
    cdef Disc around = Disc(trace.anchor_x, trace.anchor_y, sight + width)
    gather_strip(&survey.tree, &trace.kind.shape, &trace.model, width, around, &survey.strip)
    find_places(trace, &survey.strip)


cdef void lay_strip(Survey* survey, const Trace* trace, double width) noexcept nogil:
    """Fill the strip with the points within `width` of the stretch, and some beyond its ends."""
    look_around(survey, trace, width, max(-trace.low, trace.high) + 2 * trace.threshold)


cdef int take_band(Survey* survey, const Trace* trace, double low, double high) noexcept nogil:
    """Copy to the band the strip's points within the threshold and between two places."""
    cdef Strip strip = survey.strip
    cdef Strip band = survey.band
    cdef double threshold = trace.threshold
    cdef int count = 0
    cdef bint is_between
    cdef int i
    for i in range(strip.count):
        band.member[count], band.x[count], band.y[count] = strip.member[i], strip.x[i], strip.y[i]
        band.residual[count], band.place[count] = strip.residual[i], strip.place[i]
        is_between = (low <= strip.place[i]) & (strip.place[i] <= high)
        count += is_between & (fabs(strip.residual[i]) <= threshold)
    survey.band.count = count
    return count


cdef double draft_rms(const Kind* kind, const Strip* strip, Model* model) except -1 nogil:
    """Fit a kind of shape to the points; return their rms residual, or inf."""
    cdef int stride = (strip.count - 1) // DRAFTED + 1
    cdef double x[DRAFTED]
    cdef double y[DRAFTED]
    cdef double residuals[PADDED]
    cdef Block block = pair_block(x, y, (strip.count - 1) // stride + 1)
    cdef double squares = 0
    cdef double unit
    cdef Points points
    cdef Fit fit
    cdef int i
    if block.count <= kind.shape.parameters + 1:
        return INFINITY
    for i in range(block.count):
        x[i], y[i] = strip.x[i * stride], strip.y[i * stride]
    view_block(&block, &points)
    if kind.shape.fit(&points, &kind.options, &fit):
        return INFINITY
    model[0] = fit.model
    kind.shape.residuals(&block, model, residuals)
    unit = kernels.largest(residuals, block.count)
    for i in range(block.count if unit else 0):
        squares += (residuals[i] / unit) * (residuals[i] / unit)
    return unit * sqrt(squares / (block.count - kind.shape.parameters))
