"""Find an image's straight segments, fit each to its edge points, and hand them to Python."""

import numpy as np

from fastfit._core.shapes.columns import FIT

cimport numpy as cnp
from libc.math cimport INFINITY, fabs
from libc.string cimport memcpy, memset

from fastfit._core.base.arguments cimport real_number
from fastfit._core.base.lists cimport release
from fastfit._core.base.types cimport Fit, Options, Points, default_options
from fastfit._core.data.points cimport plain_column, start_points
from fastfit._core.image.gauge.nominal cimport onto_line
from fastfit._core.image.pixels.source cimport Image
from fastfit._core.image.segments.joining cimport join
from fastfit._core.image.segments.levels cimport SHARED_PIXELS, visit_levels
from fastfit._core.image.segments.pieces cimport Piece, Pieces, Point, find_pieces
from fastfit._core.shapes.descriptor cimport Descriptor, Shape
from fastfit._kernels.point_table cimport PLANE, UNWEIGHTED, X, Y

cnp.import_array()

# A crossing line breaks an edge for about this many pixels.
cdef double USUAL_GAP = 4


cdef struct Segment:  # a row of doubles
    Point start, end
    double length, contrast, coverage, score, is_stroke


cdef double pixels_from(object value, str name) except -1:
    cdef double number = real_number(value, name)
    if not number >= 0:
        raise ValueError(f"{name} must be at least 0, not {value!r}")
    return number


cdef void span(const Piece* pieces, Py_ssize_t index, const Fit* fit, Segment* out) noexcept nogil:
    """Find the ends of a leader's pieces along their line, with the brighter side on the right."""
    cdef double low = INFINITY, high = -INFINITY, covered = 0, alike = 0, forward = 0
    cdef double length
    cdef double places[2]
    cdef const Piece* piece
    cdef int side
    out.contrast, out.score, out.is_stroke = 0, 0, pieces[index].is_stroke
    while index >= 0:
        piece = &pieces[index]
        for side in range(2):
            places[side] = (
                piece.ends[side].x * fit.model.normal_y - piece.ends[side].y * fit.model.normal_x
            )
            if places[side] < low:
                low, out.start = places[side], piece.ends[side]
            if places[side] > high:
                high, out.end = places[side], piece.ends[side]
        length = fabs(places[1] - places[0])
        covered += length
        if piece.is_stroke == out.is_stroke:
            alike += length
            out.contrast += piece.contrast * length
            forward += places[1] - places[0]
        out.score += piece.score
        index = piece.following
    if forward < 0:
        out.start, out.end = out.end, out.start
    onto_line(&fit.model, &out.start.x)
    onto_line(&fit.model, &out.end.x)
    out.length, out.contrast = high - low, out.contrast / alike
    out.coverage = min(covered / out.length, 1)


cdef int fit_pieces(
    const Shape* shape, const Pieces* found, Py_ssize_t index, Point* scratch, Fit* fit
) except -1 nogil:
    cdef const Point* listed = <const Point*>found.points.items
    cdef const Piece* piece
    cdef Py_ssize_t count = 0
    cdef Options options
    cdef Points points
    while index >= 0:
        piece = <const Piece*>found.all.items + index
        memcpy(scratch + count, listed + piece.first, piece.count * sizeof(Point))
        count, index = count + piece.count, piece.following
    default_options(&options)
    start_points(&points, PLANE, UNWEIGHTED, count)
    points.values[X], points.values[Y] = plain_column(&scratch.x), plain_column(&scratch.y)
    points.values[X].stride = points.values[Y].stride = sizeof(Point)
    if shape.fit(&points, &options, fit):
        return 1
    fit.variance *= (count - shape.parameters) / max(count / SHARED_PIXELS - shape.parameters, 1)
    return 0


cdef tuple report(const Shape* shape, const Pieces* found, Image image, double shortest):
    cdef const Piece* pieces = <const Piece*>found.all.items
    records = np.zeros(found.all.count, FIT)
    rows = np.empty((found.all.count, sizeof(Segment) // sizeof(double)))
    scratch = np.empty((found.points.count, 2))
    cdef Fit* fits = <Fit*>cnp.PyArray_DATA(records)
    cdef Segment* segments = <Segment*>cnp.PyArray_DATA(rows)
    cdef Py_ssize_t count = 0
    cdef Py_ssize_t i
    for i in range(found.all.count):
        if pieces[i].leader == i and not fit_pieces(
            shape, found, i, <Point*>cnp.PyArray_DATA(scratch), &fits[count]
        ):
            span(pieces, i, &fits[count], &segments[count])
            fits[count].model.x += image.left
            fits[count].model.y += image.top
            count += segments[count].length >= shortest
    order = np.argsort(-rows[:count, 4], kind="stable")
    rows = rows[order]
    return records.view((np.void, sizeof(Fit))).take(order).view(FIT), {
        "endpoints": rows[:, :4].reshape(count, 2, 2) + (image.left, image.top),
        "contrast": rows[:, 5] / image.source.scale,
        "coverage": rows[:, 6],
        "score": rows[:, 7],
        "is_stroke": rows[:, 8] != 0,
    }


def detect(Descriptor line not None, pixels, mask, min_length, max_gap, /):
    """Return the segments' fits, longest first, and their other fields by name."""
    cdef double shortest = 0 if min_length is None else pixels_from(min_length, "min_length")
    cdef double gap = USUAL_GAP if max_gap is None else pixels_from(max_gap, "max_gap")
    cdef Image image = Image(pixels, mask)
    cdef Pieces found
    memset(&found, 0, sizeof(found))
    found.longest_gap = min(gap, image.source.width + image.source.height)
    try:
        visit_levels(image, find_pieces, &found)
        with nogil:
            join(&found, gap, image.source.width, image.source.height)
        return report(&line.shape, &found, image, shortest)
    finally:
        release(&found.all)
        release(&found.points)
        release(&found.seeds)
