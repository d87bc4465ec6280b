# What the pixel kernels take and give.
from libc.stdint cimport uint16_t

from fastfit._kernels.point_table cimport Column

cdef enum:
    PACK = 8  # floats in the widest vector: rows and fans of rays come in multiples of it
    MOST_TILE = 336  # pixels a side: a tile's edges stay in the second-level cache
    MAP_STRIDE = MOST_TILE + 2 * PACK
    MOST_EDGES = 65535  # in a tile. Smoothed edges are two pixels apart, so there are fewer.
    MOST_RAYS = 256
    MOST_REACH = 14  # pixels that a ray samples on each side of an outline
    TERMS = 5  # of an outline: x, y, radius, and the two of its ovality
    PRODUCTS = 15  # of two terms: the lower triangle, by rows
    MOST_BAND = 64  # cells over which the RBF kernel reaches


cdef struct Mix:
    # A pixel's value is 1 + sum of weights[c] (channel c - low). The 1 keeps denormals away.
    int channels
    Py_ssize_t channel_stride
    double low
    double weights[3]


cdef struct Plane:
    float* pixels  # NaN where masked out
    int width, height, stride


cdef struct Box:
    int left, top, right, bottom  # the last two are just outside


cdef struct Edge:
    float x, y  # from the tile's corner
    float normal_x, normal_y  # toward the bright side
    float strength  # the gradient's size
    int cell  # in the tile's map


cdef struct Outline:
    # An ellipse about (x, y): in direction t it lies at radius / sqrt(1 - 2 q), where
    # q = oval_cos cos 2t + oval_sin sin 2t.
    double x, y, radius, oval_cos, oval_sin


cdef struct Gate:
    # Which edges a ray accepts.
    float polarity  # +1 if the image brightens outward
    float reversal  # how much an edge of the other polarity counts, from 0 to 1
    float weakest
    float tolerance  # the farthest from a perfectly known outline
    float widest  # and from an uncertain one
    float tilt  # the tangent of the largest angle between the edge and the outline
    bint uncertain  # the tolerance grows by the two below
    float doubt[PRODUCTS]  # the outline's covariance, times the square of the errors allowed


cdef struct Fan:
    # Rays at equal angles from an outline's centre, and the edge that each one met.
    int count
    const float* cos
    const float* sin
    float radius[MOST_RAYS]  # of the outline
    float visible[MOST_RAYS]  # 1 or 0: inside the image
    float offset[MOST_RAYS]  # of the edge, outward from the outline
    float strength[MOST_RAYS]  # its gradient, times the polarity; 0 if there is none
    float sharpness[MOST_RAYS]  # the gradient's fall one pixel to each side, over its peak
    float tilt[MOST_RAYS]  # the tangent of its angle to the outline
    float weight[MOST_RAYS]  # 0 to 1: how well it passes the gate


cdef struct Sums:
    # Weighted normal equations for a step of the outline, in pixels.
    float products[PRODUCTS]
    float offsets[TERMS]
    float squares
    float visible  # rays


cdef struct Dual:
    # An epsilon-SVR on a grid. Arrays are rows x stride; padding has a bound of zero.
    int rows, stride
    int band
    float taps[MOST_BAND + 1]  # the RBF kernel along one axis, by distance
    float epsilon
    const float* labels
    const float* bounds  # C


cdef struct Gap:
    float gap, dual


cdef struct PixelKernels:
    bint (*mix_row)(const Column*, const Mix*, int, float*) noexcept nogil
    void (*halve_row)(const float*, int, float*) noexcept nogil
    void (*smooth_across)(float*, int, float*) noexcept nogil
    void (*smooth_down)(const float**, int, float*) noexcept nogil
    int (*find_edges)(const Plane*, const float*, Box, float, uint16_t*, Edge*) noexcept nogil
    void (*probe)(const Plane*, const Outline*, const Gate*, Fan*) noexcept nogil
    void (*sample_profiles)(const Plane*, const Outline*, int, Fan*, float*) noexcept nogil
    void (*pick_edges)(const float*, int, const Gate*, Fan*) noexcept nogil
    void (*blend_rays)(float*, int) noexcept nogil
    float (*weighted_sum)(const float*, const float*, int) noexcept nogil
    void (*sum_rays)(const Fan*, int, Sums*) noexcept nogil
    void (*apply_rbf)(const Dual*, const float*, float*, float*) noexcept nogil
    float (*shrink)(const Dual*, const float*, const float*, float, float, float*) noexcept nogil
    float (*extrapolate)(int, const float*, const float*, float, float*) noexcept nogil
    Gap (*duality_gap)(const Dual*, const float*, const float*, float) noexcept nogil
