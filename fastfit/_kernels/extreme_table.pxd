# What the kernels of the fits of form take and give. solve/extremes.pxd explains the terms.
from fastfit._kernels.point_table cimport Block


cdef struct Spot:
    double x, y


cdef struct Gauge:
    # The circles about (x, y) / w, with w >= 0. At w = 0 they are the lines across (x, y).
    double x, y, w


cdef struct Probe:  # a gauge, in the frame of the coordinates p * per - origin
    double per
    Spot origin
    Gauge gauge
    double level  # the height from which residuals are taken


cdef struct Extremes:  # Zero bytes mean that no point has been seen.
    bint is_set
    double low, high  # of the power, which points/extremes.pyx defines
    Spot nearest, farthest


cdef struct ExtremeKernels:
    void (*extremes)(const Block*, const Probe*, Extremes*) noexcept nogil
    double (*squares)(const Block*, const Probe*) noexcept nogil
