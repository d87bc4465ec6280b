from libc.stdint cimport int32_t

from fastfit._core.base.lists cimport List
from fastfit._core.base.types cimport Fit
from fastfit._core.find.survey cimport Survey


cdef struct Labelling:
    # By input point.
    const int32_t* next_copy  # the next with the same coordinates, or -1
    int32_t* labels  # a place in the survey's traces, or -1
    double* distances  # from that shape
    # By trace.
    Fit* fits  # whose status is OK if it is a shape of the kind sought
    double* extents  # four each: an open shape's two ends, or a closed one's coverage
    Py_ssize_t* starts  # of its candidates, and last their end
    List candidates


cdef int label_points(Survey* survey, Labelling* job) except -1 nogil
