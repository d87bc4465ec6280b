"""Find every circle or ellipse: search each channel from its finest level to its coarsest."""

from cpython.pyport cimport PY_SSIZE_T_MAX

from fastfit._core.base.arguments cimport whole_number
from fastfit._core.base.lists cimport List
from fastfit._core.image.detect.concentric cimport seek_concentric
from fastfit._core.image.detect.report cimport Report
from fastfit._core.image.detect.tiles cimport search_level
from fastfit._core.image.detect.wanted cimport Wanted
from fastfit._core.image.edges.chains cimport has_edges
from fastfit._core.image.pixels.pyramid cimport Level, Pyramid
from fastfit._core.image.pixels.source cimport Image
from fastfit._core.shapes.descriptor cimport Descriptor

# A smaller image costs too little to be worth a pre-test of its colours.
cdef int PRETESTED_SIDE = 96
# In that pre-test, at half resolution, an edge this many times the weakest may be a small circle.
cdef float CLEAR = 2
# A level is searched if it shows some wanted radius as between these many pixels. A larger shape
# is met on a coarser level, and followed down from there.
cdef double FEWEST_PIXELS = 2
cdef double AMPLE_PIXELS = 48


cdef int search_levels(Pyramid pyramid, const Wanted* wanted, List* findings) except -1 nogil:
    cdef double scale
    cdef int level
    for level in range(pyramid.levels.count):
        scale = pyramid.levels.at[level].scale
        if level and wanted.largest < FEWEST_PIXELS * scale:
            break
        if (
            wanted.smallest < AMPLE_PIXELS * scale or level >= pyramid.levels.count - 3
        ) and search_level(&pyramid.levels, level, wanted, findings):
            return True
    return False


cdef list colours_worth_searching(Image image, Pyramid brightness, Wanted wanted):
    """Most colour adds no shape to the brightness, as a quarter of the pixels can show."""
    cdef List none = List(NULL, 0, 0)
    cdef Pyramid pyramid
    cdef Image half
    cdef int channel
    cdef bint sign
    if image.channels == 1 or min(image.source.width, image.source.height) < PRETESTED_SIDE:
        return list(range(1, image.channels))
    half = image.halved()
    pyramid = Pyramid(half, brightness, 1)
    cdef const Level* finest = &pyramid.levels.at[0]
    wanted.smallest, wanted.any_sign = 0, True
    worth = []
    for channel in range(1, image.channels):
        pyramid.fill(half, channel)
        with nogil:
            sign = has_edges(finest, CLEAR * finest.weakest)
            sign = sign or search_levels(pyramid, &wanted, &none)
        worth += [channel] * sign
    return worth


cdef int search_channel(int channel, Pyramid pyramid, Report report) except -1:
    cdef int first_fit = report.fits.count
    pyramid.fill(report.image, channel)
    with nogil:
        search_levels(pyramid, &report.wanted, &report.findings)
        report.measure_new(&pyramid.levels)
        if seek_concentric(&pyramid.levels, &report.findings, first_fit):
            report.measure_new(&pyramid.levels)
    return 0


def detect(Descriptor descriptor, pixels, mask, radius, rings, polarity, min_score, most, /):
    """Return the fits of circles or of ellipses, and their other fields by name."""
    cdef Py_ssize_t limit = PY_SSIZE_T_MAX
    cdef Pyramid brightness
    cdef Pyramid colour = None
    if most is not None:
        limit = whole_number(most, f"max_{descriptor.name}s", 0, limit)
    cdef Report report = Report(descriptor, pixels, mask, radius, rings, polarity, min_score)
    if report.image.channels:
        brightness = Pyramid(report.image)
        search_channel(0, brightness, report)
        for channel in colours_worth_searching(report.image, brightness, report.wanted):
            colour = colour or Pyramid(report.image, brightness)
            search_channel(channel, colour, report)
    return report.arrays(limit)
