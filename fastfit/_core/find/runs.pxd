cdef struct Run:
    int first, last  # indices into the sorted places


cdef struct Spacing:
    double typical  # gap between neighbours, leaving out real breaks
    double slack  # a gap this short is never a break
    double widest  # gap that is not a break
    bint is_regular


cdef int sort_places(double* places, int count, double* spare) noexcept nogil
cdef Run run_between(const double* places, int count, double low, double high) noexcept nogil
cdef double gap_quantile(const double* places, Run run, double share) noexcept nogil
cdef Spacing measure_spacing(const double* places, Run run, double slack) noexcept nogil
cdef Run extend_by_evidence(
    const double* places, int count, int start, Spacing spacing, double clutter, bint bridges
) noexcept nogil
cdef Run extend_to_gap(const double* places, int count, int start, double gap) noexcept nogil
cdef double occupied_length(
    const double* places, Run run, Spacing spacing, Run* longest
) noexcept nogil
