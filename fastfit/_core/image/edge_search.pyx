"""Find every circle: search each channel from its finest level to its coarsest."""

from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.math cimport INFINITY

from fastfit._core.base.arguments cimport whole_number
from fastfit._core.base.lists cimport List
from fastfit._core.image.pyramid cimport Pyramid
from fastfit._core.image.report cimport Report
from fastfit._core.image.source cimport Image
from fastfit._core.image.tiles cimport Wanted, search_level

# A smaller image costs too little to be worth a glance first.
cdef int GLANCED_SIDE = 96
# The least radius of a hole that can be found.
cdef double SMALLEST_HOLE = 2.5


cdef int search_levels(Pyramid pyramid, Wanted wanted, List* findings) except -1 nogil:
    cdef int level
    for level in range(pyramid.levels.count):
        if search_level(&pyramid.levels, level, &wanted, findings):
            return True
    return False


cdef list colours_worth_searching(Image image, Pyramid brightness):
    """Most colour adds no circle to the brightness, as a quarter of the pixels can show."""
    cdef List none = List(NULL, 0, 0)
    cdef Pyramid pyramid
    cdef Image half
    cdef int channel
    cdef bint sign
    if image.channels == 1 or min(image.source.width, image.source.height) < GLANCED_SIDE:
        return list(range(1, image.channels))
    half = image.halved()
    pyramid = Pyramid(half, brightness, 1)
    worth = []
    for channel in range(1, image.channels):
        pyramid.fill(half, channel)
        with nogil:
            sign = search_levels(pyramid, Wanted(0, INFINITY, True), &none)
        worth += [channel] * sign
    return worth


cdef int search_channel(
    Image image, int channel, Pyramid pyramid, bint centerline, Report report
) except -1:
    cdef Wanted wanted = Wanted(report.smallest, report.largest, False)
    if centerline:  # a ring's sides may lie anywhere from its centre to twice its middle
        wanted.smallest, wanted.largest = min(wanted.smallest, SMALLEST_HOLE), 2 * wanted.largest
    pyramid.fill(image, channel)
    with nogil:
        search_levels(pyramid, wanted, &report.findings)
        report.measure_new(&pyramid.levels, centerline)
    return 0


def detect_circles(pixels, radius, max_circles, bint centerline, mask, /):
    """Return the records, scores and coverages."""
    cdef Report report = Report(radius)
    cdef Py_ssize_t most = PY_SSIZE_T_MAX
    cdef Pyramid brightness
    cdef Pyramid colour = None
    cdef Image image
    if max_circles is not None:
        most = whole_number(max_circles, "max_circles", 0, most)
    image = Image(pixels, mask)
    if image.channels:
        brightness = Pyramid(image)
        search_channel(image, 0, brightness, centerline, report)
        for channel in colours_worth_searching(image, brightness):
            colour = colour or Pyramid(image, brightness)
            search_channel(image, channel, colour, centerline, report)
    return report.arrays(image, most)
