from fastfit._core.base.types cimport Points
from fastfit._core.find.survey cimport Kind, Survey, Trace
from fastfit._core.find.tree cimport Strip
from fastfit._kernels.point_table cimport Model

cdef enum:
    DRAFTED = 512  # points, which fix a model to a tenth of its noise


cdef void view_strip(const Strip* strip, int most, Points* points) noexcept nogil
cdef void find_residuals(const Trace* trace, Strip* strip) noexcept nogil
cdef void find_places(const Trace* trace, Strip* strip) noexcept nogil
cdef void look_around(Survey* survey, const Trace* trace, double width, double sight) noexcept nogil
cdef void lay_strip(Survey* survey, const Trace* trace, double width) noexcept nogil
cdef int take_band(Survey* survey, const Trace* trace, double low, double high) noexcept nogil
cdef double draft_rms(const Kind* kind, const Strip* strip, Model* model) except -1 nogil
