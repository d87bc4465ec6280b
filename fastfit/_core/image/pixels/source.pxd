from libc.stdint cimport uint8_t

from fastfit._kernels.pixel_table cimport Mix, PixelKernels
from fastfit._kernels.point_table cimport Column

cdef PixelKernels pixel_kernels


cdef struct Source:
    Column first_row
    Py_ssize_t row_stride
    int width, height
    Mix mix
    double scale  # brings the image's usual range to 1
    float quantum  # the step between grey levels, on that scale; 0 if there is none
    const uint8_t* mask  # height x width, nonzero where to look; or NULL


cdef class Image:
    cdef Source source
    cdef int left, top  # of the part that is looked at
    cdef int full_width, full_height
    cdef int channels  # worth searching: none if it is blank, and 3 if it has colour
    cdef object pixels, mask

    cdef Image halved(self)
    cdef void choose_channel(self, int channel) noexcept
    cdef bint is_masked(self, double x, double y) noexcept
    cdef int check_finite(self) except -1


cdef bint read_row(const Source* source, int y, float* out) noexcept nogil


cdef inline void scatter(int index, int width, int height, int* x, int* y) noexcept nogil:
    """Give a term of Roberts's sequence, which covers a box evenly and beats with no pattern."""
    cdef unsigned long long across = (<unsigned long long>index * 3242174889u) & 0xFFFFFFFFu
    cdef unsigned long long down = (<unsigned long long>index * 2447445414u) & 0xFFFFFFFFu
    x[0] = <int>(across * width >> 32)
    y[0] = <int>(down * height >> 32)
