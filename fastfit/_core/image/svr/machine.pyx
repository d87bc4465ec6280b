"""Epsilon-support-vector regression of a grid's values on their places.

With labels y and the kernel matrix K, the prediction is K w + b, where the weights w minimise

    w K w / 2 - y w + epsilon sum |w|,    subject to sum w = 0 and |w| <= C.
"""

import numpy as np

from fastfit._core.base.errors import ConvergenceError

cimport numpy as cnp
from libc.math cimport INFINITY, exp, tanh
from libc.stdlib cimport free
from libc.string cimport memset

from fastfit._core.base.arguments cimport positive_number
from fastfit._core.base.lists cimport allocate
from fastfit._core.base.workers cimport check_interrupt
from fastfit._core.data.conversion cimport real_array
from fastfit._core.image.pixels.source cimport pixel_kernels
from fastfit._kernels.pixel_table cimport PACK, Dual, Gap

cnp.import_array()

KERNEL_NAMES = ("rbf", "linear", "poly", "sigmoid", "blur", "nothing")
# Beyond this many sigmas the RBF kernel is under 1e-6, which float32 sums do not see.
cdef double BAND_SIGMAS = 5.26
# Its band then fills the room that the kernels have for it.
cdef double MOST_SIGMA = 12
# The labels lie within 1, so weights beyond this would be mostly rounding.
cdef double MOST_BOUND = 1000
# The duality gap, over the objective, at which predictions are good to about 3e-3.
cdef float CLOSE_GAP = 6e-5
# The gap costs as much as a step, so it is looked at only this often.
cdef int STEPS_PER_TEST = 6
cdef int MOST_STEPS = 20_000
# The largest violation of the optimality conditions that pairwise steps leave, as in LIBSVM.
cdef double CLOSE_VIOLATION = 1e-3
cdef int MOST_PAIR_STEPS = 2_000_000
# Pairwise steps keep the whole kernel matrix, here 128 MB.
cdef int MOST_DENSE_CELLS = 4096
# Small enough that the sigmoid's problem is convex to within the tolerance.
cdef double SIGMOID_GAIN = 0.1


cdef int choose_machine(Machine* machine, kernel, bound, sigma, epsilon) except -1:
    machine.kernel = <Kernel><int>KERNEL_NAMES.index(kernel)
    machine.bound = positive_number(bound, "C")
    machine.sigma = positive_number(sigma, "sigma")
    machine.epsilon = 0 if epsilon == 0 else positive_number(epsilon, "epsilon")
    if machine.bound > MOST_BOUND:
        raise ValueError(f"C must be at most {MOST_BOUND:g}, not {bound}")
    if machine.sigma > MOST_SIGMA:
        raise ValueError(f"sigma is in grid cells and must be at most {MOST_SIGMA:g}, not {sigma}")
    if machine.epsilon >= 1:
        raise ValueError(f"epsilon must be under 1, the size of the labels, not {epsilon}")
    return 0


cdef enum:  # The arrays of the gradient method. The first two are convolved, so have margins.
    AHEAD, SCRATCH, WEIGHTS, PREVIOUS, FITTED, LABELS, BOUNDS, ARRAYS


cdef bint descend(const Dual* dual, float** arrays, float step, float* bias) except -1 nogil:
    """Run accelerated proximal gradient steps, with restarts; return whether they converged."""
    cdef int count = dual.rows * dual.stride
    cdef int age = 0
    cdef int taken
    cdef Gap gap
    for taken in range(1, MOST_STEPS + 1):
        pixel_kernels.apply_rbf(dual, arrays[AHEAD], arrays[SCRATCH], arrays[FITTED])
        arrays[WEIGHTS], arrays[PREVIOUS] = arrays[PREVIOUS], arrays[WEIGHTS]
        bias[0] = pixel_kernels.shrink(
            dual, arrays[AHEAD], arrays[FITTED], step, bias[0], arrays[WEIGHTS]
        )
        age += 1
        if pixel_kernels.extrapolate(
            count, arrays[WEIGHTS], arrays[PREVIOUS], (age - 1) / (age + <float>2), arrays[AHEAD]
        ) > 0:  # the momentum has turned uphill
            age = 0
        if taken % STEPS_PER_TEST == 0:
            pixel_kernels.apply_rbf(dual, arrays[WEIGHTS], arrays[SCRATCH], arrays[FITTED])
            gap = pixel_kernels.duality_gap(dual, arrays[WEIGHTS], arrays[FITTED], bias[0])
            if gap.gap <= CLOSE_GAP * gap.dual:
                return True
            check_interrupt()
    return False


cdef int regress_separable(const Machine* machine, Raster* grid) except -1 nogil:
    """Solve for RBF, whose matrix is a Kronecker product; return whether it converged."""
    cdef Dual dual
    cdef float* arrays[ARRAYS]
    cdef float* memory
    cdef float gain = 1
    cdef float bias = 0
    cdef Py_ssize_t margin, size
    cdef int i, row, column
    cdef bint converged = True
    dual.band = min(<int>(BAND_SIGMAS * machine.sigma), max(grid.rows, grid.columns))
    dual.rows, dual.stride = grid.rows, (grid.columns + dual.band + PACK - 1) // PACK * PACK
    dual.epsilon = machine.epsilon
    for i in range(1, dual.band + 1):
        dual.taps[i] = exp(-0.5 * i * i / (machine.sigma * machine.sigma))
        gain += 2 * dual.taps[i]
    margin = <Py_ssize_t>dual.band * dual.stride
    size = dual.rows * dual.stride + margin
    memory = <float*>allocate((ARRAYS * size + margin) * sizeof(float))
    memset(memory, 0, (ARRAYS * size + margin) * sizeof(float))
    for i in range(ARRAYS):
        arrays[i] = memory + margin + i * size
    dual.labels, dual.bounds = arrays[LABELS], arrays[BOUNDS]
    for row in range(grid.rows):
        for column in range(grid.columns):
            arrays[LABELS][row * dual.stride + column] = grid.values[row * grid.columns + column]
            arrays[BOUNDS][row * dual.stride + column] = machine.bound
    try:
        if machine.kernel == Kernel.BLUR:
            pixel_kernels.apply_rbf(&dual, dual.labels, arrays[SCRATCH], arrays[FITTED])
        else:  # gain^2 bounds the matrix's largest eigenvalue
            converged = descend(&dual, arrays, 1 / (gain * gain), &bias)
        for row in range(grid.rows if converged else 0):
            for column in range(grid.columns):
                grid.values[row * grid.columns + column] = (
                    arrays[FITTED][row * dual.stride + column] + bias
                )
    finally:
        free(memory)
    return converged


cdef struct Dense:
    const Machine* machine
    const Raster* grid
    int count
    double* weights
    double* residuals  # label less prediction, without the bias
    double* diagonal
    double* matrix  # each row is worked out when first needed
    double* known  # a flag for each row


cdef double kernel_value(const Dense* dense, int first, int second) noexcept nogil:
    """RBF takes places in cells. The others take them from -1 to 1 along the longer side."""
    cdef const Machine* machine = dense.machine
    cdef int columns = dense.grid.columns
    cdef double middle_x = (columns - 1) / 2.0
    cdef double middle_y = (dense.grid.rows - 1) / 2.0
    cdef double ax = first % columns - middle_x
    cdef double ay = first // columns - middle_y
    cdef double bx = second % columns - middle_x
    cdef double by = second // columns - middle_y
    cdef double product = (ax * bx + ay * by) / max(middle_x, middle_y, 0.5) ** 2
    if machine.kernel == Kernel.RBF:
        return exp(-((ax - bx) ** 2 + (ay - by) ** 2) / (2 * machine.sigma * machine.sigma))
    if machine.kernel == Kernel.POLYNOMIAL:
        return (1 + product) * (1 + product)
    return tanh(SIGMOID_GAIN * product) if machine.kernel == Kernel.SIGMOID else product


cdef const double* kernel_row(Dense* dense, int index) noexcept nogil:
    cdef double* row = dense.matrix + <Py_ssize_t>index * dense.count
    cdef int i
    if not dense.known[index]:
        dense.known[index] = True
        for i in range(dense.count):
            row[i] = kernel_value(dense, index, i)
    return row


cdef inline double gain_of(const Dense* dense, int index, double direction) noexcept nogil:
    """Return how fast the objective falls as a weight moves up (+1) or down (-1)."""
    cdef double ahead = direction * dense.weights[index]
    if ahead >= dense.machine.bound:
        return -INFINITY
    return direction * dense.residuals[index] - dense.machine.epsilon * (1 if ahead >= 0 else -1)


cdef inline double room_of(const Dense* dense, int index, double direction) noexcept nogil:
    """Return how far a weight can move before it meets zero or its bound."""
    cdef double ahead = direction * dense.weights[index]
    return -ahead if ahead < 0 else dense.machine.bound - ahead


cdef bint optimise_pairs(Dense* dense, double* bias) except -1 nogil:
    """Raise the weight that gains most, and lower the one that makes the best pair with it."""
    cdef double best_up, best_down, gain, curvature, record, step
    cdef const double* up_row
    cdef const double* down_row
    cdef int _, i, up, down
    for _ in range(MOST_PAIR_STEPS):
        best_up = best_down = -INFINITY
        record = step = up = down = 0
        for i in range(dense.count):
            gain = gain_of(dense, i, 1)
            if gain > best_up:
                best_up, up = gain, i
        up_row = kernel_row(dense, up)
        for i in range(dense.count):
            gain = gain_of(dense, i, -1)
            best_down = max(best_down, gain)
            gain += best_up
            curvature = max(dense.diagonal[up] + dense.diagonal[i] - 2 * up_row[i], 1e-12)
            if gain > 0 and gain * gain > record * curvature:
                record, step, down = gain * gain / curvature, gain / curvature, i
        if best_up + best_down < CLOSE_VIOLATION:
            bias[0] = (best_up - best_down) / 2
            return True
        step = min(step, room_of(dense, up, 1), room_of(dense, down, -1))
        dense.weights[up] += step
        dense.weights[down] -= step
        down_row = kernel_row(dense, down)
        for i in range(dense.count):
            dense.residuals[i] -= step * (up_row[i] - down_row[i])
        check_interrupt()
    return False


cdef int regress_dense(const Machine* machine, Raster* grid) except -1 nogil:
    """Solve for any kernel by sequential minimal optimisation; return whether it converged."""
    cdef int count = grid.rows * grid.columns
    cdef double* memory = <double*>allocate(<size_t>(count + 4) * count * sizeof(double))
    cdef Dense dense = Dense(
        machine, grid, count, memory, memory + count, memory + 2 * count, memory + 4 * count,
        memory + 3 * count,
    )
    cdef double bias
    cdef int i
    for i in range(count):
        dense.weights[i] = dense.known[i] = 0
        dense.residuals[i] = grid.values[i]
        dense.diagonal[i] = kernel_value(&dense, i, i)
    try:
        if not optimise_pairs(&dense, &bias):
            return False
        for i in range(count):
            grid.values[i] += bias - dense.residuals[i]
        return True
    finally:
        free(memory)


cdef int regress(const Machine* machine, Raster* grid) except -1 nogil:
    """Replace the grid's labels by the predictions."""
    cdef bint separable = machine.kernel == Kernel.RBF or machine.kernel == Kernel.BLUR
    if machine.kernel == Kernel.NOTHING or separable and regress_separable(machine, grid):
        return 0
    if grid.rows * grid.columns <= MOST_DENSE_CELLS and regress_dense(machine, grid):
        return 0
    with gil:
        raise ConvergenceError("the SVR did not converge: lower C or sigma")


def regress_grid(labels, kernel, bound, sigma, epsilon, /):
    """Return the SVR's prediction at each cell of a 2-D array of labels."""
    cdef cnp.ndarray values = real_array(labels, "labels")
    cdef Machine machine
    cdef Raster grid
    choose_machine(&machine, kernel, bound, sigma, epsilon)
    most = 2**20 if machine.kernel == Kernel.RBF else MOST_DENSE_CELLS
    if values.ndim != 2 or not 0 < values.size <= most:
        raise ValueError(
            f"labels must be a 2-D array of 1 to {most:,} cells, not of shape {np.shape(values)}"
        )
    if not np.abs(values).max() <= MOST_BOUND:
        raise ValueError(f"labels must be finite and within {MOST_BOUND:g} of zero")
    values = values.astype(np.float32, order="C")
    grid = Raster(<float*>cnp.PyArray_DATA(values), values.shape[0], values.shape[1])
    with nogil:
        regress(&machine, &grid)
    return values.astype(np.float64)
