from fastfit._core.image.gauge.nominal cimport Station
from fastfit._core.image.pixels.source cimport Source


cdef struct Span:
    int first, last  # the steps of a profile that the image shows; first > last if none


cdef struct Profiles:
    # The image along each caliper, at steps of one pixel from -reach to reach.
    int count, reach
    float stagger  # how far out the even calipers stand, and how far in the odd ones
    float* values  # a row of `count` for each step
    Span* seen
    bint suspect  # some pixel that was read may not be finite


cdef inline float stagger_of(float stagger, int caliper) noexcept nogil:
    return -stagger if caliper & 1 else stagger


cdef double breadth_of(const Station* station) noexcept nogil
cdef int read_profiles(
    const Source* source, const Station* stations, double pitch, float depth, Profiles* profiles
) except -1 nogil
cdef void blend(Profiles* profiles, int neighbours, bint is_ring, float* row) noexcept nogil
