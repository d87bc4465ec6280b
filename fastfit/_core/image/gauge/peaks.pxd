from fastfit._core.base.lists cimport List
from fastfit._core.image.gauge.nominal cimport Station
from fastfit._core.image.gauge.profiles cimport Profiles

cdef enum:
    LONGEST_SEARCH = 1000  # in pixels; it bounds the widest bar too
    COARSEST = 8  # the widest filter's standard deviation, in pixels


cdef struct Peak:
    # An edge that a caliper crosses, to the nearest pixel.
    int step  # from the caliper's middle
    float slope  # positive where the inside is lighter
    float before, after  # the slopes beside it
    bint is_sought  # within the search. The others are listed because they shift their neighbours.


cdef struct Peaks:
    List all  # caliper by caliper, from the inside outward
    int* starts  # of each caliper's, and one more
    float* slopes  # room for as many values as the profiles have
    int scale  # the standard deviation of the filter, in pixels
    float stagger  # of the profiles
    float noise  # of a slope
    int visible  # calipers that show their middle


cdef struct Bump:
    # A Gaussian through a peak and its two neighbours.
    float offset, slope
    float sharpness  # 1 / variance
    bint is_merged  # with an opposite edge, too closely to be taken apart


cdef inline int margin_for(int scale) noexcept nogil:
    """Return how far a profile must run on past the last place that may hold an edge."""
    return 3 * scale + 1


cdef double RESOLVED

cdef int list_peaks(
    Profiles* profiles, const Station* stations, float search, float beyond, int lag, float quantum,
    Peaks* peaks,
) except -1 nogil
cdef Bump locate(const Peaks* peaks, int caliper, int index) noexcept nogil
