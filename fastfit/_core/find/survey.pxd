# A cloud that is being searched, and the shapes that are traced in it.
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from fastfit._core.base.lists cimport List
from fastfit._core.base.types cimport Options
from fastfit._core.find.tree cimport Strip, Tree
from fastfit._core.shapes.descriptor cimport Shape
from fastfit._kernels.point_table cimport Model

cdef enum:
    MOST_KINDS = 4  # line, circle and ellipse, and a circle within bounds
    FREE = -1  # the owner of a point that no shape has claimed


cdef struct Kind:
    # A shape under some options. Kinds compete for the points.
    Shape shape
    Options options  # for drafts
    int rank  # 0 for a line, 1 for a circle, 2 for an ellipse
    bint is_sampled  # if not, it is only tried as the refit of a simpler kind
    const Kind* simpler  # or NULL
    const Kind* richer  # or NULL


cdef struct Trace:
    # A model, and the stretch of it that its points occupy. Places are measured from the anchor.
    const Kind* kind
    Model model
    double anchor_x, anchor_y
    double low, high  # the places of its ends
    double length  # less the breaks
    double run_low, run_high  # the ends of its longest unbroken part
    double threshold
    double sigma  # of the residuals
    double form  # the share of their variance that runs smoothly along it: form error, not noise
    double grain  # the least usual gap between its points, which on a grid is the step
    double margin  # minus the logarithm of its number of false alarms
    bint is_doubtful  # its residuals are not like noise, so it may hide thinner shapes
    int count  # of the points in its band
    int claimed  # how many of them it won
    int held  # and how many it still owns; zero once it is dissolved
    # During a contest: how many of its points the challenger wants, and whether it gets them.
    int contested
    bint yields


cdef struct Memory:
    # What has been tried through one point, for each kind, so that no work is done twice.
    uint8_t stage[MOST_KINDS]  # the survey's stage when a trace was last grown through it
    uint32_t misshapen[MOST_KINDS]  # a bit for each octave of sigma at which a trace failed


cdef struct Survey:
    Tree tree  # the distinct points
    int32_t* owner  # of each: a place in `traces`, or FREE
    Memory* memory  # of each
    List traces
    Kind kinds[MOST_KINDS]
    int kind_count
    const Kind* sought
    double threshold  # the user's, or 0
    double max_gap  # the user's, or 0
    double precision  # the relative error of a stored coordinate
    uint64_t random
    uint8_t stage  # counts the levels that have been searched, in all passes
    # Room to work in.
    Strip strip  # the points around a trace
    Strip band  # those of them that are its own
    double* sorted
    double* spare


cdef inline Trace* trace_at(const Survey* survey, Py_ssize_t index) noexcept nogil:
    return <Trace*>survey.traces.items + index


cdef inline Trace* owner_of(const Survey* survey, int member) noexcept nogil:
    """Return the shape that holds a point, or NULL."""
    cdef int index = survey.owner[member]
    return trace_at(survey, index) if index != FREE and trace_at(survey, index).held else NULL


cdef inline double size_of(const Trace* trace) noexcept nogil:
    return trace.kind.shape.size(&trace.model)


cdef inline double perimeter_of(const Trace* trace) noexcept nogil:
    return trace.kind.shape.length(&trace.model)


cdef inline double coverage_of(const Trace* trace) noexcept nogil:
    """Return the share of a closed shape that its points occupy; zero for an open one."""
    return min(trace.length / perimeter_of(trace), 1.0)


cdef inline double blurred_sigma(const Trace* trace) noexcept nogil:
    """Return sigma, or the error of rounding to the grain if that is more."""
    return max(trace.sigma, trace.grain / sqrt(12))


cdef inline bint is_bounded(const Kind* kind) noexcept nogil:
    return kind.options.radius_low > 0 or kind.options.radius_high < INFINITY
