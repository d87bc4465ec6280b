cdef enum:
    SECTORS = 24  # into which a shape is cut along its length
    FLANK_REACH = 4  # a band's flanks end this many half-widths from the shape
    CROWDED = 3  # a sector with this many times the median count has a bounded say in any sum


cdef struct Tally:  # of the points beside a model, by sector
    int inside[SECTORS]  # the band
    int below[SECTORS]  # the flank on the side of negative residuals
    int above[SECTORS]


cdef struct Evidence:
    double gain  # bounded: it ranks models, and zero is no better than chance
    double inside  # points in the band
    double expected  # how many chance would put there


cdef double chance_gain(double inside, double count, double share) noexcept nogil
cdef double even_gain(double gain) noexcept nogil
cdef double gain_behind(double bounded, double sectors) noexcept nogil
cdef double bounded_sum(const double* credits, double knee) noexcept nogil
cdef void tally_band(
    const double* residuals, const double* places, int count, double width, double sector_length,
    Tally* tally,
) noexcept nogil
cdef Evidence weigh(
    const Tally* tally, int count, int fitted, double uniform, double uniform_sector,
    int codimension,
) noexcept nogil
cdef double log_nfa(double inside, double count, double expected, int fitted) noexcept nogil


cdef inline int sector_of(double place) noexcept nogil:
    """Return the sector of a place that is given in sector lengths. Sectors wrap around."""
    cdef double shifted = place + SECTORS * 1048576.0
    return <unsigned int>shifted % <unsigned int>SECTORS if 0 <= shifted < 2e9 else 0
