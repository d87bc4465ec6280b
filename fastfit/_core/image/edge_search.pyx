"""Find every circle: search each channel from its finest level to its coarsest."""

from fastfit._core.image.pyramid cimport Pyramid
from fastfit._core.image.report cimport Report
from fastfit._core.image.source cimport Image
from fastfit._core.image.tiles cimport search_level
from fastfit._core.options cimport whole_number
from fastfit._core.types cimport Method

cdef Py_ssize_t ALL = 2**31 - 1


def detect_circles(pixels, radius, max_circles, bint centerline, mask, /):
    """Return the records, scores and coverages."""
    cdef Report report = Report(radius)
    cdef Py_ssize_t most = ALL
    cdef Pyramid pyramid = None
    cdef Image image
    cdef int channel, level
    if max_circles is not None:
        most = whole_number(max_circles, "max_circles", 0, 2**62)
    image = Image(pixels, mask)
    for channel in range(image.channels):
        if channel < 2:  # brightness is kept, and the two colours take turns in a second pyramid
            pyramid = Pyramid(image, pyramid)
        pyramid.fill(image, channel)
        with nogil:
            for level in range(pyramid.levels.count):
                search_level(
                    &pyramid.levels, level, report.smallest, report.largest, &report.findings
                )
            report.measure_new(&pyramid.levels, centerline)
    return report.arrays(image, Method.EDGES, most)
