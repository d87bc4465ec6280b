# A circle's residual is |p - (x, y)| - level. Its Fit.details are the covariance of (x, y, radius)
# over the variance.

cdef enum Method:
    GEOMETRIC
    HYPER
    TAUBIN
    PRATT
    KASA
    ZONE  # from here on, the extreme points decide
    ENCLOSING
    INSCRIBED
