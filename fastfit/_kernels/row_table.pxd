# What the kernels take that fit a batch straight into its columns.
from libc.stdint cimport int64_t

from fastfit._kernels.point_table cimport Block, Column, MomentRun

cdef enum:
    LONGEST_STACKED = 48  # points: a longer group fills the lanes well enough by itself
    LABELS_AHEAD = 64  # points between asking for a group's sums and adding to them


cdef struct SharedX:
    const double* offsets  # of each x from the lowest
    int count
    int lowest, highest  # their indices
    double mean  # of the offsets
    double anchor  # the offset of the x that the lines' points share
    double xx  # the sum of squares about the mean


cdef struct LineRows:  # where the first of some lines goes; those that are NULL are not wanted
    double* x
    double* y
    double* level
    double* slope
    double* spread
    double* squares
    double* normal_x
    double* normal_y
    double* r_squared


cdef struct Running:  # one cache line: a group's sums of u = x - x0 and e = y - y0 - shear u
    double x0, y0, shear  # x0 is NaN until the first point comes
    double u, e, uu, ue, ee


cdef struct RowKernels:
    # The moments of a RUN of groups of one length, which start `across` bytes apart in x and y.
    void (*sum_stacked)(const Column* xy, const Py_ssize_t* across, int, MomentRun*) noexcept nogil
    void (*add_labelled)(const Block*, const int64_t* codes, Running*) noexcept nogil
    void (*centre_running)(const Running*, const double* counts, MomentRun*) noexcept nogil  # a RUN
    # Both leave NaN in `squares` for a fit that needs more care, and return whether there is any.
    # The series start `across` bytes apart, and there are at least WIDEST.
    bint (*trends)(
        const SharedX*, const Column*, Py_ssize_t across, Py_ssize_t count, const LineRows*
    ) noexcept nogil
    bint (*lines)(const MomentRun*, const LineRows*) noexcept nogil  # a whole RUN
