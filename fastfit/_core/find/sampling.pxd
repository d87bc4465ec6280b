from libc.stdint cimport int32_t, uint64_t

from fastfit._core.find.survey cimport Kind
from fastfit._kernels.point_table cimport WIDEST, Model

cdef enum:
    POOL = 256  # points of a neighbourhood, on which its models are scored


cdef struct Pool:
    int count
    double radius  # of the neighbourhood
    double stride  # how many of its points each stands for
    bint is_first  # of the first pass, which sees every point
    bint has_arcs  # that may be parts of a richer shape
    int32_t member[POOL]  # position in the survey's tree
    double x[POOL + WIDEST]
    double y[POOL + WIDEST]


cdef struct Hypothesis:
    Model model
    double width  # of its best band
    double gain  # of that band over a wider one
    int inside  # points in that band, besides the sample


cdef Hypothesis best_hypothesis(
    const Kind* kind, const Pool* pool, int samples, double coarsest, double least, uint64_t* random
) noexcept nogil
