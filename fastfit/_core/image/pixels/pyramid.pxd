from fastfit._core.image.pixels.source cimport Image
from fastfit._kernels.pixel_table cimport Plane

cdef enum:
    MOST_LEVELS = 16
    SIZE_BINS = 128  # of a histogram of gradients: four an octave


cdef struct Level:
    # The image smoothed, with its pixel (x, y) at (x, y) x scale in the original.
    Plane plane
    const float* brightness  # the same level of that channel, if this is of a colour; else NULL
    double scale
    float noise  # the standard deviation of each component of the gradient
    float weakest  # gradient that counts as an edge
    float exceeding[SIZE_BINS]  # the share of pixels whose gradient reaches each bin


cdef struct Levels:
    int count
    Level at[MOST_LEVELS]


cdef class Pyramid:
    cdef Levels levels
    cdef object storage, brightness

    cdef int fill(self, Image image, int channel) except -1


cdef float share_stronger(const Level* level, float gradient) noexcept nogil
