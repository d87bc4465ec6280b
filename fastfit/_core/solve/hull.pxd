from fastfit._kernels.extreme_table cimport Spot


cdef struct Hull:  # anticlockwise from the leftmost corner, which is repeated at the end
    const Spot* corners
    Py_ssize_t edges
    Py_ssize_t rightmost


cdef Hull convex_hull(Spot* points, Py_ssize_t count, Spot* room) noexcept nogil
cdef Spot narrowest_edge(Hull hull) noexcept nogil
