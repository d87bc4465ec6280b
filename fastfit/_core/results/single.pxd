from fastfit._core.base.types cimport Fit


cdef class Result:
    cdef Fit fit
    cdef object flags  # the inliers, or None
    cdef dict extras  # what only some sources know, such as a score; or None

    cdef object extra(self, str name)


cdef class Line(Result):
    pass


cdef class Circle(Result):
    pass
