# Small symmetric matrices, stored by the rows of the upper triangle: 00, 01, 02, 11, 12, 22.
# Callers give the size as a constant, so that the compiler unrolls the loops.

cdef enum:
    MOST_UNKNOWNS = 6
    MOST_ENTRIES = 21  # of their upper triangle


cdef inline int entries(int size) noexcept nogil:
    return size * (size + 1) // 2


cdef inline int entry(int size, int row, int column) noexcept nogil:
    cdef int first = min(row, column)
    return first * (2 * size - first - 1) // 2 + max(row, column)


cdef struct Factors:  # a matrix as L D L'
    double lower[MOST_UNKNOWNS][MOST_UNKNOWNS]  # below the diagonal
    double inverse_pivots[MOST_UNKNOWNS]


cdef inline bint factorise(const double* m, int size, int free, Factors* out) noexcept nogil:
    """Factorise the first `free` rows and columns; return whether they are positive definite."""
    cdef double reduced[MOST_UNKNOWNS][MOST_UNKNOWNS]
    cdef bint definite = True
    cdef int i, j, k
    for j in range(free):
        for i in range(j, free):
            reduced[i][j] = m[entry(size, i, j)]
            for k in range(j):
                reduced[i][j] -= out.lower[i][k] * reduced[j][k]
        out.inverse_pivots[j] = 1 / reduced[j][j]
        definite &= out.inverse_pivots[j] > 0
        for i in range(j + 1, free):
            out.lower[i][j] = reduced[i][j] * out.inverse_pivots[j]
    return definite


cdef inline void substitute(const Factors* factors, int size, double* v) noexcept nogil:
    """Replace v by the solution of L D L' x = v."""
    cdef int i, k
    for i in range(size):
        for k in range(i):
            v[i] -= factors.lower[i][k] * v[k]
    for i in range(size - 1, -1, -1):
        v[i] *= factors.inverse_pivots[i]
        for k in range(i + 1, size):
            v[i] -= factors.lower[k][i] * v[k]


cdef inline bint invert(const double* m, int size, int free, double* inverse) noexcept nogil:
    """Invert with all but the first `free` unknowns held still, whose entries become zero.

    Return false unless the matrix is positive definite.
    """
    cdef double undo[MOST_UNKNOWNS][MOST_UNKNOWNS]  # the inverse of L
    cdef Factors factors
    cdef bint definite = factorise(m, size, free, &factors)
    cdef double total
    cdef int i, j, k
    for j in range(free):
        undo[j][j] = 1
        for i in range(j + 1, free):
            undo[i][j] = -factors.lower[i][j]
            for k in range(j + 1, i):
                undo[i][j] -= factors.lower[i][k] * undo[k][j]
    for i in range(size):
        for j in range(i, size):
            total = undo[j][i] * factors.inverse_pivots[j] if j < free else 0
            for k in range(j + 1, free):
                total += undo[k][i] * undo[k][j] * factors.inverse_pivots[k]
            inverse[entry(size, i, j)] = total
    return definite and inverse[0] - inverse[0] == 0  # and finite


cdef inline double dot(const double* a, const double* b, int size) noexcept nogil:
    cdef double total = a[0] * b[0]
    cdef int i
    for i in range(1, size):
        total += a[i] * b[i]
    return total


cdef inline void multiply(const double* m, const double* v, int size, double* out) noexcept nogil:
    cdef int i, j
    for i in range(size):
        out[i] = m[i] * v[0]
        for j in range(1, size):
            out[i] += m[entry(size, i, j)] * v[j]


cdef inline double form(const double* a, const double* m, const double* b, int size) noexcept nogil:
    """Return the bilinear form a' M b."""
    cdef double product[MOST_UNKNOWNS]
    multiply(m, b, size, product)
    return dot(a, product, size)
