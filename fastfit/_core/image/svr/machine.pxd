cdef enum Kernel:  # In the order of KERNEL_NAMES.
    RBF
    LINEAR
    POLYNOMIAL
    SIGMOID
    BLUR  # Not kernels, but what the benchmark puts in the SVR's place.
    NOTHING


cdef struct Machine:
    Kernel kernel
    double bound, sigma, epsilon  # the bound is C


cdef struct Raster:
    float* values  # rows x columns
    int rows, columns


cdef int choose_machine(Machine* machine, kernel, bound, sigma, epsilon) except -1
cdef int regress(const Machine* machine, Raster* grid) except -1 nogil
