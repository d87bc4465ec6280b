# Ask early for the memory that a batch will need next. Any address is safe.
#
# A burst of requests stalls the CPU, so they are spread over the stages that only compute.
from fastfit._kernels.point_table cimport Block
from fastfit._kernels.prefetch cimport prefetch_far

cdef enum:
    BYTES_AHEAD = 6144  # twice as far as the kernels look


cdef inline void prefetch_column(const Block* block, int column) noexcept nogil:
    """A fixed number of requests costs less than a loop whose length cannot be foreseen."""
    cdef const char* start = <const char*>block.values[column] + BYTES_AHEAD
    cdef Py_ssize_t quarter
    for quarter in range(4):
        prefetch_far(start + quarter * block.count * (sizeof(double) // 4))
