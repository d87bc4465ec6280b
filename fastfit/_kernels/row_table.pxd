# What the kernels of a batch's shortcuts take and give. They write straight into its columns.
from fastfit._kernels.point_table cimport Column, MomentRun

cdef enum:
    # A short group is left to the general fit if centring shrinks its sum of squares by more than
    # this, which costs its rms a part in 1e13.
    MOST_BATCH_CANCELLATION = 1024
    LONGEST_STACKED = 48  # points: a longer group fills the lanes well enough by itself


cdef struct SharedX:
    const double* offsets  # of each x from the lowest
    int count
    int lowest, highest  # their indices
    double mean  # of the offsets
    double anchor  # the offset of the x that the lines' points share
    double xx  # the sum of squares about the mean
    double most_cancellation  # less for a longer series, whose sums gather more rounding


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


cdef struct RowKernels:
    # The moments of a RUN of groups of one length, which start `across` bytes apart in x and y.
    void (*sum_stacked)(const Column* xy, const Py_ssize_t* across, int, MomentRun*) noexcept nogil
    # Both leave NaN in `squares` for a row that needs the general fit, and say if there is one.
    # The series start `across` bytes apart, and there are at least WIDEST.
    bint (*trends)(
        const SharedX*, const Column*, Py_ssize_t across, Py_ssize_t count, const LineRows*
    ) noexcept nogil
    bint (*lines)(const MomentRun*, const LineRows*) noexcept nogil  # a whole RUN
