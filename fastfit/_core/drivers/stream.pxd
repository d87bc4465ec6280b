from fastfit._core.base.types cimport Points
from fastfit._core.solve.moments cimport Moments
from fastfit._core.solve.rounding cimport Precision
from fastfit._core.solve.scatter cimport Scatter


cdef class Accumulator:
    # The same points twice. They differ only at extreme magnitudes, where y on x may scale the
    # axes apart and a distance may not.
    cdef Moments regression, isotropic
    cdef Precision precision  # of the coarsest chunk
    cdef Scatter space  # in place of those, for points in space

    cdef int check_dimension(self, int dimension) except -1
    cdef void absorb(
        self, const Moments* regression, const Moments* isotropic, Precision relative
    ) noexcept


cdef object view_chunk(object x, object y, object weights, object nan_policy, Points* points)
