from fastfit._core.image.gauge.nominal cimport Station
from fastfit._core.image.gauge.peaks cimport Peaks

cdef enum Pick:
    STRONGEST
    FIRST
    LAST
    NEAREST


cdef struct Choice:
    # Which of the edges that a caliper crosses is wanted.
    Pick pick
    int sign  # of the inside's brightness less the outside's; 0 for either
    float search  # how far from its expected place it may lie
    float width  # between a pair; 0 if unknown
    float extension  # of the search, for a wide bar; the caliper's middle must then lie in the bar


cdef float usual_slope(const Peaks* peaks, int count, int sign, double* scratch) noexcept nogil
cdef void pick_edges(
    const Peaks* peaks, const Station* stations, int count, Choice choice, float weakest, int* out
) noexcept nogil
cdef void pick_pairs(
    const Peaks* peaks, int count, Choice choice, float weakest, int* firsts, int* seconds
) noexcept nogil
