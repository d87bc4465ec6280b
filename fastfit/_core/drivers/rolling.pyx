"""Fit y on x in a window that moves along a series.

Taking old points off a running sum never recovers from a spike, so nothing is ever taken off. A
block of windows shares one point, the pivot. Each window's sums are those from its start to the
pivot and those from the pivot to its end, and both are about the pivot. So they hold no point but
the window's own, and cancel no more than its own spread makes them.
"""

import numpy as np

cimport cython
cimport numpy as cnp
from libc.float cimport DBL_EPSILON, DBL_MAX
from libc.limits cimport INT_MAX
from libc.math cimport NAN, fabs, isfinite
from libc.stdint cimport int8_t, int64_t
from libc.stdlib cimport free

from fastfit._core.base.lists cimport allocate
from fastfit._core.base.sorting cimport insert_in_order
from fastfit._core.base.types cimport VERTICAL_RESIDUALS, Status, public_status
from fastfit._core.data.points cimport kernels
from fastfit._core.results.table cimport Table, new_table
from fastfit._core.shapes.descriptor cimport Descriptor, rounded_off
from fastfit._core.shapes.fields cimport grown
from fastfit._core.shapes.line.crossings cimport series_kernels
from fastfit._core.solve.moments cimport exponent_of
from fastfit._kernels.point_table cimport WIDEST
from fastfit._kernels.series_table cimport STAGED_WINDOWS, Coefficient

cnp.import_array()

# A residual sum under this share of the sum that it is taken from has lost too many digits.
cdef double CANCELLED = 1e-4
# How often a block may be summed again about a better slope (a shear). This keeps time linear.
cdef int MOST_SHEARS = 3
# Values of a size between this and its inverse can be squared and summed as they are.
cdef double ORDINARY = 1e50
cdef enum:
    SAMPLED = 15  # how many values are read to judge the size of them all
    STRETCH = 2048  # how many windows are solved and then checked, while they are in the cache

cdef tuple VARYING = ("x", "y", "level", "slope", "spread", "squares", "n", "status")
cdef tuple UNIFORM = ("flags", "scale_x", "scale_y", "scale_weight")


cdef struct Sums:  # of u = x - pivot's, and e = y - pivot's - shear u
    double u, e, uu, ue, ee


cdef struct Point:  # in scaled units; x + rest is exact
    double x, rest, y


cdef struct Rows:  # all but the slopes may be NULL together
    double* slope
    double* x
    double* y
    double* level
    double* spread
    double* squares
    int64_t* n
    int8_t* status


cdef struct Block:
    const Point* points
    Py_ssize_t first, pivot, reached
    double shear
    int shears
    Sums ahead  # from the pivot to `reached`
    Sums* behind  # from each point, counted from `first`, to the pivot


cdef inline void add(Sums* sums, const Point* point, Point pivot, double shear) noexcept nogil:
    cdef double u = (point.x - pivot.x) + (point.rest - pivot.rest)
    cdef double e = (point.y - pivot.y) - shear * u
    sums[0] = Sums(sums.u + u, sums.e + e, sums.uu + u * u, sums.ue + u * e, sums.ee + e * e)


cdef inline void start_block(Block* block, Py_ssize_t first, Py_ssize_t stop) noexcept nogil:
    cdef Sums sums = Sums(0, 0, 0, 0, 0)
    cdef Point pivot = block.points[stop - 1]
    cdef Py_ssize_t i
    block.first, block.pivot, block.reached, block.ahead = first, stop - 1, stop, sums
    for i in range(stop - 1, first - 1, -1):
        add(&sums, block.points + i, pivot, block.shear)
        block.behind[i - first] = sums


cdef inline Sums centred_sums(Block* block, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """Return a window's means, and its sums of products about them."""
    cdef double per_point = 1.0 / (stop - start), u, e
    cdef Sums a = block.behind[start - block.first], b
    while block.reached < stop:
        add(&block.ahead, block.points + block.reached, block.points[block.pivot], block.shear)
        block.reached += 1
    b = block.ahead
    u, e = a.u + b.u, a.e + b.e
    return Sums(
        u * per_point, e * per_point, (a.uu + b.uu) - u * u * per_point,
        (a.ue + b.ue) - u * e * per_point, (a.ee + b.ee) - e * e * per_point,
    )


cdef int typical_exponent(const double* values, Py_ssize_t count) noexcept nogil:
    """Return the power of two to scale by, from the median size of a few values."""
    cdef Py_ssize_t few = min(count, <Py_ssize_t>SAMPLED), i
    cdef double sizes[SAMPLED]
    cdef int found = 0
    cdef double size
    for i in range(few):
        size = fabs(values[i * (count // few)])
        if 0 < size <= DBL_MAX:
            insert_in_order(sizes, found, size)
            found += 1
    size = sizes[found // 2] if found else 1
    return 0 if 1 / ORDINARY < size < ORDINARY else exponent_of(size)


cdef cnp.ndarray padded_empty(Py_ssize_t size):
    """Return an array with room for a vector before and after it."""
    return np.empty(size + 2 * WIDEST)[WIDEST:WIDEST + size]


@cython.final
cdef class Windows:
    """A copy of some series on one x, and where their windows lie.

    `rests` is what x lost by its rounding, or None. A window holds `size` points, or if that is
    zero it covers `span` of x.
    """

    cdef cnp.ndarray x, rests, y
    cdef Py_ssize_t count, series, size, least
    cdef double span
    cdef bint is_centred
    cdef int scale_x, scale_y

    def __init__(self, x, rests, y, Py_ssize_t size, double span, Py_ssize_t least, centred, /):
        self.count, self.rests = len(x), rests
        both = padded_empty(x.size + y.size)  # one block is faulted in faster than two
        self.x, self.y = both[:self.count], both[self.count:].reshape(y.shape)
        self.x[...], self.y[...] = x, y
        self.series = cnp.PyArray_SIZE(self.y) // max(self.count, 1)
        self.size, self.span, self.least, self.is_centred = size, span, least, centred
        self.scale_x = typical_exponent(doubles(self.x), self.count)
        self.scale_y = typical_exponent(doubles(self.y), self.series * self.count)

    cdef inline Py_ssize_t past(
        self, const double* x, const double* rests, Py_ssize_t i, Py_ssize_t j, double reach
    ) noexcept nogil:
        """Return the first point from j whose x lies beyond x[i] + reach by more than rounding."""
        reach += 2 * DBL_EPSILON * (self.span + (fabs(x[i]) if rests == NULL else 0))
        while j < self.count and (
            x[j] - x[i] if rests == NULL else (x[j] - x[i]) + (rests[j] - rests[i])
        ) <= reach:
            j += 1
        return j

    cdef int fit_series(
        self, const double* x, const double* rests, const double* y, Rows rows
    ) except -1 nogil:
        cdef Py_ssize_t count = self.count, start = 0, stop = 0, i
        cdef Py_ssize_t lead = (self.size - 1) // 2 if self.is_centred else 0
        cdef Point* points = <Point*>allocate(
            (count + 1) * (sizeof(Point) + sizeof(Py_ssize_t) + sizeof(Sums))
        )
        cdef Py_ssize_t* before = <Py_ssize_t*>(points + count + 1)  # points that are not missing
        cdef Block block
        before[0] = 0
        for i in range(count):
            points[before[i]] = Point(
                grown(x[i], -self.scale_x), 0 if rests == NULL else grown(rests[i], -self.scale_x),
                grown(y[i], -self.scale_y),
            )
            before[i + 1] = before[i] + (fabs(x[i]) <= DBL_MAX and fabs(y[i]) <= DBL_MAX)
        block.points, block.behind, block.pivot = points, <Sums*>(before + count + 1), -1
        for i in range(count):
            if self.size:
                start, stop = max(i + lead + 1 - self.size, 0), min(i + lead + 1, count)
            elif self.is_centred:
                start = self.past(x, rests, i, start, -self.span / 2)
                stop = self.past(x, rests, i, stop, self.span / 2)
            else:
                start, stop = self.past(x, rests, i, start, -self.span), i + 1
            self.fit_window(&block, before[start], max(before[start], before[stop]), &rows, i)
        free(points)
        return 0

    cdef inline void fit_window(
        self, Block* block, Py_ssize_t start, Py_ssize_t stop, const Rows* rows, Py_ssize_t i
    ) noexcept nogil:
        cdef Sums sums = Sums(NAN, NAN, NAN, NAN, NAN)
        cdef double slope = NAN, squares = NAN, x, y
        cdef Point pivot = Point(NAN, NAN, NAN)
        if stop - start >= self.least:
            if start > block.pivot:
                block.shear, block.shears = 0, 0 if rows.squares != NULL else MOST_SHEARS
                start_block(block, start, stop)
            while True:
                sums = centred_sums(block, start, stop)
                slope = sums.ue / sums.uu
                squares = sums.ee - slope * sums.ue
                slope += block.shear
                if block.shears == MOST_SHEARS or not squares < CANCELLED * sums.ee:
                    break
                block.shears += 1
                block.shear = slope if block.shears < MOST_SHEARS else 0
                start_block(block, start, stop)
            pivot = block.points[block.pivot]
            if not (0 < sums.uu <= DBL_MAX and isfinite(slope)):
                slope = squares = sums.uu = pivot.x = pivot.y = NAN
        rows.slope[i] = slope = grown(slope, self.scale_y - self.scale_x)
        if rows.squares == NULL:
            return
        sums.u, sums.e = sums.u + pivot.rest, sums.e + block.shear * sums.u
        x, y = pivot.x + sums.u, pivot.y + sums.e
        rows.x[i], rows.y[i] = grown(x, self.scale_x), grown(y, self.scale_y)
        rows.level[i] = grown(rounded_off(pivot.y, sums.e, y), self.scale_y) - slope * grown(
            rounded_off(pivot.x, sums.u, x), self.scale_x
        )
        rows.spread[i], rows.n[i] = sums.uu, stop - start
        rows.squares[i] = 0 if squares < 0 or stop - start == 2 and slope == slope else squares
        rows.status[i] = public_status(
            Status.TOO_FEW if stop - start < self.least else Status.CONSTANT_X * (slope != slope)
        )

    cdef bint fit_quickly(
        self, const double* x, const double* y, Coefficient wanted, double* out
    ) except -1 nogil:
        """Give one coefficient by the vector kernel; return false if any window needs more care."""
        cdef Py_ssize_t windows = self.count - self.size + 1, i = 0
        cdef Py_ssize_t first = self.size // 2 if self.is_centred else self.size - 1
        cdef double* room = <double*>allocate(
            4 * (self.size + STAGED_WINDOWS + 2 * WIDEST) * sizeof(double)
        )
        cdef Py_ssize_t stretch = (STRETCH // self.size + 1) * self.size, count
        cdef bint is_sound = True
        while i < windows and is_sound:
            count = min(stretch, windows - i)
            series_kernels.window_lines(
                x + i, y + i, count, self.size, wanted, room, out + first + i
            )
            is_sound = kernels.all_within(out + first + i, <int>count, -DBL_MAX, DBL_MAX)
            i += count
        free(room)
        for i in range(first):
            out[i] = NAN
        for i in range(first + windows, self.count):
            out[i] = NAN
        return is_sound

    cdef bint is_regular(self) noexcept:
        """Return whether only whole windows of a count are wanted, of values that need no care."""
        return (
            self.rests is None and self.least == self.size <= self.count
            and self.size < INT_MAX // 2 and not (self.scale_x or self.scale_y)
        )

    cdef int fit_all(self, Rows rows) except -1:
        cdef const double* x = doubles(self.x)
        cdef const double* y = doubles(self.y)
        cdef const double* rests = NULL if self.rests is None else doubles(self.rests)
        cdef bint is_quick = rows.squares == NULL and self.is_regular()
        cdef Py_ssize_t n = self.count, _
        with nogil:
            for _ in range(self.series):
                if not (is_quick and self.fit_quickly(x, y, Coefficient.SLOPES, rows.slope)):
                    self.fit_series(x, rests, y, rows)
                y, rows.slope = y + n, rows.slope + n
                if rows.squares != NULL:
                    rows = Rows(
                        rows.slope, rows.x + n, rows.y + n, rows.level + n, rows.spread + n,
                        rows.squares + n, rows.n + n, rows.status + n,
                    )
        return 0

    @property
    def shape(self):
        return (<object>self.y).shape

    def slopes(self):
        cdef cnp.ndarray out = padded_empty(self.series * self.count).reshape(self.shape)
        self.fit_all(Rows(doubles(out), NULL, NULL, NULL, NULL, NULL, NULL, NULL))
        return out

    def intercepts(self):
        """Return them if the vector kernel can give them all, and otherwise None."""
        cdef cnp.ndarray array = padded_empty(self.series * self.count).reshape(self.shape)
        cdef const double* x = doubles(self.x)
        cdef const double* y = doubles(self.y)
        cdef double* out = doubles(array)
        cdef bint is_sound = self.is_regular()
        cdef Py_ssize_t n = self.count, i
        with nogil:
            for i in range(self.series):
                is_sound = is_sound and self.fit_quickly(
                    x, y + i * n, Coefficient.INTERCEPTS, out + i * n
                )
        return array if is_sound else None

    def table(self, Descriptor line not None, int flags, /):
        """Return every column of the lines."""
        cdef Table table = new_table(line, self.shape)
        unused = set(line.record.names) - {*VARYING, *UNIFORM}
        table.allocate(line.column_bits(unused), line.column_bits(UNIFORM))
        columns, flags = table.by_name(), flags | VERTICAL_RESIDUALS
        for name, value in zip(UNIFORM, (flags, self.scale_x, self.scale_y, 0)):
            columns[name].flat[:1] = value
        self.fit_all(Rows(
            doubles(columns["slope"]), doubles(columns["x"]), doubles(columns["y"]),
            doubles(columns["level"]), doubles(columns["spread"]), doubles(columns["squares"]),
            <int64_t*>cnp.PyArray_DATA(columns["n"]), <int8_t*>cnp.PyArray_DATA(columns["status"]),
        ))
        columns["slope"][...] = self.slopes()  # the same bits, whichever way they are read
        return table


cdef inline double* doubles(cnp.ndarray array) noexcept:
    return <double*>cnp.PyArray_DATA(array)
