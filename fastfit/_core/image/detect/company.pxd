from fastfit._core.base.lists cimport List
from fastfit._core.image.pixels.pyramid cimport Levels

cdef double MOST_CREDIT


cdef void credit_company(List* findings) noexcept nogil
cdef void charge_markings(List* findings) noexcept nogil
cdef void vote_on_rings(const Levels* levels, List* findings) noexcept nogil
