# What the pixel kernels take and give.
from fastfit._kernels.point_table cimport Column

cdef enum:
    PACK = 16  # floats in the widest vector: rows and calipers come in multiples of it
    MOST_CALIPERS = 256  # in one set
    MOST_REACH = 14  # pixels that a caliper samples on each side of its middle
    TERMS = 5  # the unknowns of an Outline
    PRODUCTS = 15  # of two terms: the upper triangle, by rows
    MOST_PERIODS = 8  # the highest harmonic that is measured around an outline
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
    float x, y  # from the corner of the box that was scanned
    float normal_x, normal_y  # toward the bright side
    float strength  # the gradient's size
    int column  # of its pixel, in that box


cdef struct Scan:
    # One row of a box, on the way down it.
    const float* row
    const float* brightness  # the same row of the brightness, if this is a colour plane; or NULL
    int width, stride
    float weakest  # the least gradient that counts as an edge
    float* sizes[3]  # room for three rows of gradients, each of width + 2 + PACK


cdef struct Gate:
    # Which edges a caliper accepts.
    float polarity  # +1 if the image brightens along the caliper
    float reversal  # how much an edge of the other polarity counts, from 0 to 1
    float weakest  # the least gradient
    float tilt  # the tangent of the largest angle between the edge's normal and the caliper


cdef struct Calipers:
    # Short scans across an expected edge, and the edge that each one met.
    int count  # a multiple of PACK; spare ones may be given a tolerance of 0
    int left, top  # a pixel of the plane, above and left of every sample. Places count from it.
    float depth  # no sample is taken farther back than this
    float x[MOST_CALIPERS]  # of the middle
    float y[MOST_CALIPERS]
    float normal_x[MOST_CALIPERS]  # the unit vector along which it scans
    float normal_y[MOST_CALIPERS]
    float tolerance[MOST_CALIPERS]  # how far from the middle the edge may lie
    float visible[MOST_CALIPERS]  # 1 if it is clear of the image's border and mask, or 0
    float offset[MOST_CALIPERS]  # of the edge from the middle
    float strength[MOST_CALIPERS]  # its gradient, times the polarity; 0 if there is none
    float sharpness[MOST_CALIPERS]  # the gradient's fall one pixel to each side, over its peak
    float tilt[MOST_CALIPERS]  # the tangent of the angle between its normal and the caliper
    float weight[MOST_CALIPERS]  # 0 to 1: how well it passes the gate


cdef struct Outline:
    # The ellipse x + iy + radius exp(it) + (oval_cos + i oval_sin) exp(-it), which is linear in
    # all five. Its semi-axes are the radius plus and minus the size of the last coefficient.
    double x, y, radius, oval_cos, oval_sin


cdef struct Rim:
    # Calipers that point outward across an outline, at equal steps of its angle t.
    Calipers calipers
    const float* cos
    const float* sin


cdef struct Sums:
    # Weighted normal equations for a step of the outline, in pixels.
    float products[PRODUCTS]
    float offsets[TERMS]
    float squares, weight
    float visible  # how many calipers are


cdef struct Tally:
    # Sums over those of a rim's calipers that saw its edge and have a neighbour that did.
    float seen, strength, sharpness
    float tilt, offset  # without their signs
    float pairs, turning  # neighbours that both saw it, and the fall in tilt between them
    float visible  # how many of all the calipers are


cdef struct Waves:
    # The Fourier series of the tilts of a rim's strong edges.
    float mean_square
    float squared_heights[MOST_PERIODS + 1]  # the squared amplitude of each harmonic, from 2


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
    void (*smooth_across)(float*, int, bint, float*) noexcept nogil
    void (*smooth_down)(const float**, int, bint, float*) noexcept nogil
    int (*scan_row)(Scan*, int, Edge*) noexcept nogil
    void (*probe)(const Plane*, const Gate*, Calipers*) noexcept nogil
    void (*sample_profiles)(const Plane*, int, int, Calipers*, float*) noexcept nogil
    void (*pick_edges)(const float*, int, const Gate*, Calipers*) noexcept nogil
    void (*blend_around)(float*, int) noexcept nogil
    float (*weighted_sum)(const float*, const float*, int) noexcept nogil
    void (*place_rim)(const Outline*, float, Rim*) noexcept nogil
    void (*widen_rim)(const float*, float, Rim*) noexcept nogil
    void (*sum_rim)(const Rim*, int, Sums*) noexcept nogil
    Tally (*tally_rim)(Rim*) noexcept nogil
    Waves (*find_waves)(const Rim*, float) noexcept nogil
    void (*apply_rbf)(const Dual*, const float*, float*, float*) noexcept nogil
    float (*shrink)(const Dual*, const float*, const float*, float, float, float*) noexcept nogil
    float (*extrapolate)(int, const float*, const float*, float, float*) noexcept nogil
    Gap (*duality_gap)(const Dual*, const float*, const float*, float) noexcept nogil
