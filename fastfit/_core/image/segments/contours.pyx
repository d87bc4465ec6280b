"""Gather the chains of edge points that noise does not explain."""

import numpy as np

cimport numpy as cnp
from libc.math cimport log
from libc.string cimport memcpy

from fastfit._core.base.lists cimport List, append, release
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.image.edges.chains cimport Chain, trace_chains, whole_box
from fastfit._core.image.pixels.pyramid cimport Level
from fastfit._core.image.pixels.source cimport Image
from fastfit._core.image.segments.claims cimport Claims, claim, facing, is_claimed
from fastfit._core.image.segments.levels cimport SHARED_PIXELS, SPOTS, is_step, visit_levels
from fastfit._kernels.pixel_table cimport Edge

cnp.import_array()

# Fewer points are a speck, or what is left of a corner.
cdef int FEWEST_POINTS = 8
# A coarse chain is left out if finer chains already cover this share of it. If they cover less,
# they are only fragments of a soft or faint edge.
cdef double MOSTLY = 0.5


cdef struct Contours:
    List points  # (x, y) as doubles
    List stops  # of each chain's points
    const Level* level
    Claims* claims


cdef bint stands_out(const Chain* chain, const Level* level) noexcept nogil:
    """Noise exceeds a gradient g with chance exp(-g^2 / 2 noise^2), at any of many places."""
    cdef double squares = 0
    cdef int i
    for i in range(chain.length):
        squares += chain.edges[i].strength ** 2
    return squares / (2 * SHARED_PIXELS) > level.noise ** 2 * (
        2 * log(<double>level.plane.width * level.plane.height) + chain.length
    )


cdef int keep_chain(const Chain* chain, void* context) except -1 nogil:
    cdef Contours* contours = <Contours*>context
    cdef int scale = <int>contours.level.scale
    cdef const Edge* edge
    cdef Edge spots[SPOTS]
    cdef double* point
    cdef int claimed = 0
    cdef int i
    for i in range(SPOTS):
        spots[i] = chain.edges[(2 * i + 1) * <Py_ssize_t>chain.length // (2 * SPOTS)]
        spots[i].x += chain.left
        spots[i].y += chain.top
    if not (stands_out(chain, contours.level) and is_step(contours.level, spots)):
        return 0
    for i in range(chain.length if scale > 1 else 0):
        edge = &chain.edges[i]
        claimed += is_claimed(
            contours.claims, scale * (chain.left + edge.x), scale * (chain.top + edge.y),
            facing(edge.normal_x, edge.normal_y), 2 * scale,
        ) != 0
    if claimed > MOSTLY * chain.length:
        return 0
    for i in range(chain.length):
        edge = &chain.edges[i]
        point = <double*>append(&contours.points, 2 * sizeof(double))
        point[0] = scale * (chain.left + <double>edge.x)
        point[1] = scale * (chain.top + <double>edge.y)
        claim(contours.claims, point[0], point[1], facing(edge.normal_x, edge.normal_y))
    (<Py_ssize_t*>append(&contours.stops, sizeof(Py_ssize_t)))[0] = contours.points.count
    return check_interrupt()


cdef int trace_level(const Level* level, Claims* claims, void* context) except -1 nogil:
    cdef Contours* contours = <Contours*>context
    contours.level, contours.claims = level, claims
    return trace_chains(level, whole_box(level), FEWEST_POINTS, keep_chain, context)


def detect(pixels, mask, /):
    """Return the chains, longest first."""
    cdef Image image = Image(pixels, mask)
    cdef Contours contours = Contours(List(NULL, 0, 0), List(NULL, 0, 0), NULL, NULL)
    cdef Py_ssize_t i, start = 0
    chains = []
    try:
        visit_levels(image, trace_level, &contours)
        points = np.empty((contours.points.count, 2))
        if contours.points.count:
            memcpy(cnp.PyArray_DATA(points), contours.points.items, points.nbytes)
        if image.left or image.top:
            points += (image.left, image.top)
        for i in range(contours.stops.count):
            chains.append(points[start:(<Py_ssize_t*>contours.stops.items)[i]])
            start = (<Py_ssize_t*>contours.stops.items)[i]
    finally:
        release(&contours.points)
        release(&contours.stops)
    chains.sort(key=len, reverse=True)
    return chains
