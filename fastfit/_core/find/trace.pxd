from libc.stdint cimport uint64_t

from fastfit._core.base.types cimport Points
from fastfit._core.find.old.judge cimport Candidate, Problem
from fastfit._core.find.tree cimport Strip, Tree


cdef struct Survey:
    # A cloud being searched, and room to work in.
    Tree tree
    Strip strip
    float* cover  # for each point, the scene's reach over the thinnest band noted on it
    double max_gap  # 0 to break a line wherever its spacing says so
    uint64_t random


cdef struct Trace:
    # A model, and the stretch of it that its points occupy.
    const Problem* problem
    Candidate band  # its count is of the free points in the stretch
    double anchor_x, anchor_y  # a point of the stretch, from which places are measured
    double low, high  # the places of its ends
    double length, longest  # less the breaks, and of the longest unbroken part
    double rms
    double grain  # half the step of the grid: no band is in effect thinner
    double rank  # of two traces that want the same points, the higher gets them
    int waits  # 1 if it must let all others choose first


cdef int choose(Survey* survey, const Trace* trace, double width, Points* chosen) noexcept nogil
cdef int choose_band(
    Survey* survey, const Trace* trace, double width, Points* chosen
) noexcept nogil
cdef bint follow(Survey* survey, Trace* trace) noexcept nogil
cdef void note_cover(Survey* survey, const Trace* trace) noexcept nogil
cdef bint is_covered(const Survey* survey, const Trace* trace, double width) noexcept nogil
cdef int grow(Survey* survey, Trace* trace, double known_width) except -1 nogil
