"""Fast paths for batches of unweighted lines, which write straight into the result's columns."""

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport uint64_t
from libc.stdlib cimport free

from fastfit._core.base.lists cimport allocate
from fastfit._core.base.types cimport VERTICAL_RESIDUALS
from fastfit._core.data.points cimport kernels, plain_column, start_points
from fastfit._core.shapes.columns cimport Shared, row_of, shared_column, write_plain_rows
from fastfit._core.shapes.line.fit cimport line_flags
from fastfit._core.shapes.line.model cimport SPREAD, Method
from fastfit._core.solve.moments cimport Moments, Purpose, measure, sum_run
from fastfit._kernels.dispatch cimport kernel_table
from fastfit._kernels.point_table cimport PLANE, RUN, UNWEIGHTED, WIDEST, Column, MomentRun, X, Y
from fastfit._kernels.row_table cimport (
    LONGEST_STACKED,
    MOST_BATCH_CANCELLATION,
    LineRows,
    RowKernels,
    SharedX,
)

cdef RowKernels row_kernels = (<const RowKernels*>kernel_table("points", "row_table"))[0]

# Points. The shortcuts keep one running sum, which would lose digits on a longer group.
cdef Py_ssize_t LONGEST_SERIES = 1 << 14

cdef enum Own:  # the line's first columns, in its descriptor's order
    POINT_X
    POINT_Y
    NORMAL_X
    NORMAL_Y
    LEVEL
    SLOPES
    SPREADS
    CORRELATIONS


cdef inline LineRows rows_at(const Columns* out, Py_ssize_t row) noexcept nogil:
    return LineRows(
        row_of(out, POINT_X, row), row_of(out, POINT_Y, row), row_of(out, LEVEL, row),
        row_of(out, SLOPES, row), row_of(out, SPREADS, row),
        <double*>shared_column(out, Shared.SQUARES).data + row,
        row_of(out, NORMAL_X, row), row_of(out, NORMAL_Y, row), row_of(out, CORRELATIONS, row),
    )


cdef bint fit_line_rows(
    const Points* _source, const Block* run, const Options* options, const Columns* out,
    Py_ssize_t row,
) noexcept nogil:
    cdef LineRows rows = rows_at(out, row)
    cdef MomentRun moments
    sum_run(run, RUN, False, &moments)
    write_plain_rows(out, row, moments.weight, line_flags(options))
    return row_kernels.lines(&moments, &rows)


@cython.final
cdef class Trends(Shortcut):
    """Fits y on x for many series that share one x."""

    cdef SharedX x
    cdef Column y
    cdef Py_ssize_t across

    def __dealloc__(self):
        free(<void*>self.x.offsets)

    cdef bint fit_rows(self, const Columns* out, Py_ssize_t row, Py_ssize_t count) noexcept nogil:
        cdef LineRows rows = rows_at(out, row)
        cdef Column y = self.y
        y.data += row * self.across
        return row_kernels.trends(&self.x, &y, self.across, count, &rows)

    cdef bint take_x(self, const Column* column, int count) except -1:
        """Sum x once; return false if it is constant, not finite, or needs rescaling."""
        cdef double* x = <double*>allocate(count * sizeof(double))
        cdef Moments moments
        cdef Points points
        cdef double lowest
        cdef int i
        self.x.offsets, self.x.count = x, count
        kernels.convert(column, 0, count, x)
        start_points(&points, PLANE, UNWEIGHTED, count)
        points.values[X] = points.values[Y] = plain_column(x)
        if measure(&points, Purpose.REGRESSION, &moments) or moments.scale.x or not moments.xx > 0:
            return False
        for i in range(count):
            self.x.lowest = i if x[i] < x[self.x.lowest] else self.x.lowest
            self.x.highest = i if x[i] > x[self.x.highest] else self.x.highest
        lowest = x[self.x.lowest]
        for i in range(count):
            x[i] -= lowest
        self.common.model.x = moments.origin_x + moments.mean_x
        self.common.details[SPREAD] = self.x.xx = moments.xx
        self.common.n, self.common.flags = count, VERTICAL_RESIDUALS
        self.x.mean = (moments.origin_x - lowest) + moments.mean_x
        self.x.most_cancellation = <double>MOST_BATCH_CANCELLATION / sqrt(max(count / 4.0, 1))
        self.x.anchor = self.common.model.x - lowest
        return True


@cython.final
cdef class Stacked(Shortcut):
    """Fits many short groups of one length, with a group in each vector lane."""

    cdef Points first
    cdef Py_ssize_t across[2]

    cdef bint fit_rows(self, const Columns* out, Py_ssize_t row, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t stop = row + count
        cdef bint has_gaps = False
        cdef Column columns[2]
        cdef MomentRun moments
        cdef LineRows rows
        cdef int axis
        while row < stop:
            row = min(row, stop - RUN)  # the last run overlaps the one before
            for axis in range(PLANE):
                columns[axis] = self.first.values[axis]
                columns[axis].data += row * self.across[axis]
            rows = rows_at(out, row)
            row_kernels.sum_stacked(columns, self.across, self.first.count, &moments)
            write_plain_rows(out, row, moments.weight, self.common.flags)
            has_gaps |= row_kernels.lines(&moments, &rows)
            row += RUN
        return has_gaps


cdef Shortcut stack_shortcut(const Options* options, const Layout* layout):
    """Return a shortcut for a stack of series that share one x, or that are short; or None."""
    cdef Py_ssize_t count = layout.first.count
    cdef Trends trends
    cdef Stacked stacked
    if not (
        layout.offsets == NULL and layout.axes == 1 and layout.sizes[0] >= WIDEST
        and layout.first.mask_count == 0 and 2 <= count <= LONGEST_SERIES
    ):
        return None
    if options.method == Method.OLS and layout.strides[0][X] == 0:
        trends = Trends()
        trends.y, trends.across = layout.first.values[Y], layout.strides[0][Y]
        trends.varying, trends.nanoseconds = 1 << POINT_Y | 1 << SLOPES, 0.2
        return trends if trends.take_x(&layout.first.values[X], count) else None
    if count > LONGEST_STACKED or layout.sizes[0] < RUN:
        return None
    stacked = Stacked()
    stacked.first = layout.first
    stacked.across[X], stacked.across[Y] = layout.strides[0][X], layout.strides[0][Y]
    stacked.common.flags = line_flags(options)
    stacked.varying, stacked.nanoseconds = ~<uint64_t>0, 0.6
    return stacked
