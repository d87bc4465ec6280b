# Gathers the kernels of trends into the table that one instruction set exports.
from cpython.pycapsule cimport PyCapsule_New

from fastfit._kernels.series_table cimport SeriesKernels

include "../doubles.pxi"
include "ranks.pyx"
include "projection.pyx"
include "windows.pyx"

cdef SeriesKernels kernels = SeriesKernels(pair_slopes, order_statistics, project, window_lines)
table = PyCapsule_New(&kernels, NULL, NULL)
