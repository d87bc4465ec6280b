from fastfit._core.base.types cimport Points

cdef enum:
    # Far above any useful fit: coefficients of plain x mean nothing long before this.
    MOST_DEGREE = 100


cdef struct Summary:  # all doubles, so that many are rows of one array
    double low, high  # of x
    double rms, n
    double root_weight  # sqrt(sum(w))
    double threshold, inflation  # of a robust fit; its errors are multiplied by `inflation`


cdef struct Solution:
    Summary summary
    int distinct  # values of x, up to as many as there are terms
    double* series  # room for the Chebyshev coefficients
    double* factor  # for the R of the design's QR, over its first entry; or NULL


cdef int solve(Points* points, int terms, Solution* solution) except -1 nogil
