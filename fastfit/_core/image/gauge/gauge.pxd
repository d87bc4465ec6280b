from fastfit._core.image.gauge.fitting cimport Trace
from fastfit._core.image.gauge.nominal cimport Nominal, Station
from fastfit._core.image.gauge.peaks cimport Peaks
from fastfit._core.image.gauge.picking cimport Choice
from fastfit._core.image.gauge.profiles cimport Profiles
from fastfit._core.image.pixels.source cimport Source
from fastfit._core.shapes.descriptor cimport Shape


cdef struct Gauge:
    # What is asked:
    Shape shape
    Nominal nominal
    Choice choice
    int count  # calipers
    int sides  # 1 for an edge, and 2 for a bar
    double threshold  # 0 to choose one
    double least_contrast  # on the source's scale; 0 to choose one
    # What is found:
    Station* stations
    Trace traces[2]
    double contrast_per_slope
    double shared  # how many calipers share their noise
    # And the work:
    Profiles profiles
    Peaks peaks
    double* scratch
    float weakest  # the least slope that counts as an edge
    double clarity  # the usual slope over the noise
    double variance  # of the slope's peak across the edge
    int broadening  # how many times their usual breadth the calipers are, roughly


cdef inline double span_of(const Gauge* gauge) noexcept nogil:
    """Return how far to each side of the nominal shape an edge may lie."""
    return gauge.choice.search + gauge.choice.extension + gauge.choice.width / 2


cdef double farthest_read(const Gauge* gauge) noexcept nogil
cdef int open_gauge(Gauge* gauge) except -1 nogil
cdef void close_gauge(Gauge* gauge) noexcept nogil
cdef int take_reading(const Source* source, Gauge* gauge) except -1 nogil
