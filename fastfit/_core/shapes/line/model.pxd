# A line's residual is normal . (p - (x, y)) - level. For y on x, the normal is (-slope, 1).

cdef enum Method:
    ORTHOGONAL
    OLS
    DEMING
    YORK
    ZONE
    THEIL_SEN
    HC3  # y on x, with sandwich errors
    HAC

cdef enum:  # Fit.details
    SLOPE = 0
    SPREAD = 1  # Fit.variance over this is the slope's variance for y on x, and else the angle's
    R_SQUARED = 2
    # With OWN_ERRORS. The errors of the slope and of y are independent at x + pivot.
    SLOPE_ERROR = 3
    LEVEL_ERROR = 4
    PIVOT = 5
    # With RANKED: Sen's interval and its level, and Mann and Kendall's test.
    SLOPE_LOW = 6
    SLOPE_HIGH = 7
    CONFIDENCE = 8
    KENDALL_Z = 9
    KENDALL_TAU = 10

cdef enum:  # Fit.flags that only lines have, as pickles store them
    DATES = 1 << 10  # x is in seconds since 1970
    DURATIONS = 1 << 11
    OWN_ERRORS = 1 << 12  # the standard errors are stored, and not derived from the variance
    RANKED = 1 << 13  # Theil-Sen
