# A line's residual is normal . (p - (x, y)) - level. For y on x, the normal is (-slope, 1).

cdef enum Method:
    ORTHOGONAL
    OLS
    DEMING
    YORK
    ZONE

cdef enum:  # Fit.details
    SLOPE = 0
    SPREAD = 1  # variance / spread is that of the slope for y on x, and of the angle otherwise
    R_SQUARED = 2
