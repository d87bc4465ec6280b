"""Widen the errors of a fit that saw only its inliers."""

from libc.math cimport ldexp, sqrt

from fastfit._core.base.types cimport GIVEN_SIGMAS
from fastfit._core.find.old.mixture cimport truncation_factor


cdef void allow_for_truncation(Fit* fit, double threshold) noexcept nogil:
    cdef double rms
    fit.threshold = threshold
    if fit.flags & GIVEN_SIGMAS:  # they do not understate the noise, so only one factor applies
        rms = sqrt(ldexp(fit.squares, 2 * fit.scale.y + fit.scale.weight) / fit.n)
        fit.variance *= sqrt(truncation_factor(rms, threshold))
    else:
        rms = ldexp(sqrt(fit.squares / fit.weight), fit.scale.y)
        fit.variance *= truncation_factor(rms, threshold)
