"""The axis of a cylinder through five points. There are up to six, and a sixth point picks one.

With one point at the origin, the others p lie on the cylinder along w through c if

    |p|^2 - (w . p)^2 = 2 c . p        c . w = 0

Three points give c for any w. The fourth then confines w to a cone, around which c . w changes sign
at each solution.
"""

from libc.math cimport INFINITY, M_PI, cos, fabs, sin, sqrt
from libc.string cimport memset

from fastfit._core.base.symmetric cimport entry
from fastfit._core.base.vectors cimport combine, cross, inner, normalise
from fastfit._kernels.jacobi cimport diagonalise

cdef enum:
    AROUND = 24  # places on the cone between which a change of sign is sought
    REFINEMENTS = 4  # steps of false position towards each root

cdef double CIRCLE[AROUND + 1][2]
cdef int index
for index in range(AROUND + 1):
    CIRCLE[index][0] = cos(2 * M_PI * index / <int>AROUND)
    CIRCLE[index][1] = sin(2 * M_PI * index / <int>AROUND)


cdef struct Sample:
    const double (*points)[3]
    double squares[5]
    double duals[3][3]  # the first three points' reciprocal vectors
    double cone[3][3]  # its directions are these, times a cosine, a sine and one


cdef struct Trial:
    double cosine, sine, miss
    double axis[3]
    double centre[3]  # twice c, times the axis's squared length


cdef inline double off_axis(const Sample* sample, const double* axis, int point) noexcept nogil:
    return inner(axis, axis) * sample.squares[point] - inner(axis, sample.points[point]) ** 2


cdef inline void try_place(
    const Sample* sample, double cosine, double sine, Trial* out
) noexcept nogil:
    cdef double[3] factors = [cosine, sine, 1]
    cdef int k
    combine(factors, sample.cone, out.axis)
    for k in range(3):
        factors[k] = off_axis(sample, out.axis, k)
    combine(factors, sample.duals, out.centre)
    out.cosine, out.sine, out.miss = cosine, sine, inner(out.centre, out.axis)


cdef bint find_cone(const double (*points)[3], Sample* sample) noexcept nogil:
    cdef double shares[4]  # the points, times these, add up to zero
    cdef double matrix[6]
    cdef double values[3]
    cdef double volume
    cdef int i, j, k
    for k in range(3):
        cross(points[(k + 1) % 3], points[(k + 2) % 3], sample.duals[k])
    volume = inner(points[0], sample.duals[0])
    shares[3] = -1
    memset(matrix, 0, sizeof(matrix))
    memset(sample.cone, 0, sizeof(sample.cone))
    for k in range(3):
        for i in range(3):
            sample.duals[k][i] /= volume
        shares[k], sample.cone[k][k] = inner(sample.duals[k], points[3]), 1
    for k in range(4):
        for i in range(3):
            for j in range(i, 3):
                matrix[entry(3, i, j)] += shares[k] * (
                    (i == j) * sample.squares[k] - points[k][i] * points[k][j]
                )
    diagonalise(matrix, values, sample.cone)
    for k in range(3):
        for i in range(3):
            sample.cone[k][i] /= sqrt(fabs(values[k]))
    if values[1] < 0:  # the cone goes around the axis whose sign is the odd one
        for i in range(3):
            sample.cone[0][i], sample.cone[2][i] = sample.cone[2][i], sample.cone[0][i]
    return values[0] > 0 > values[2]


cdef void refine(const Sample* sample, Trial low, Trial high, Trial* root) noexcept nogil:
    cdef double cosine, sine, per
    cdef int _
    for _ in range(REFINEMENTS):
        cosine = low.cosine * fabs(high.miss) + high.cosine * fabs(low.miss)
        sine = low.sine * fabs(high.miss) + high.sine * fabs(low.miss)
        per = 1 / sqrt(cosine * cosine + sine * sine)
        try_place(sample, cosine * per, sine * per, root)
        if (root.miss < 0) == (low.miss < 0):
            low = root[0]
        else:
            high = root[0]


cdef bint cylinder_through(const double (*points)[3], double* axis) noexcept nogil:
    """Take five points besides the origin; return false if no cylinder holds the first four."""
    cdef double nearest = INFINITY
    cdef Trial before, after, root
    cdef Sample sample
    cdef double miss
    cdef int i
    sample.points = points
    for i in range(5):
        sample.squares[i] = inner(points[i], points[i])
    if not find_cone(points, &sample):
        return False
    try_place(&sample, 1, 0, &after)
    for i in range(1, AROUND + 1):
        before = after
        try_place(&sample, CIRCLE[i][0], CIRCLE[i][1], &after)
        if (before.miss < 0) != (after.miss < 0):
            refine(&sample, before, after, &root)
            miss = off_axis(&sample, root.axis, 4) - inner(root.centre, points[4])
            miss = miss * miss / inner(root.centre, root.centre)
            if miss < nearest:
                nearest, axis[0], axis[1], axis[2] = miss, root.axis[0], root.axis[1], root.axis[2]
    return nearest < INFINITY and normalise(axis)
