"""The fits of many shapes, stored as the shape's own columns in one block of memory."""

import numpy as np

cimport cython
cimport numpy as cnp
from libc.string cimport memcpy, memset

from fastfit._core.base.types cimport MOST_AXES, Points
from fastfit._core.data.layout cimport Layout, lay_out, view_group
from fastfit._core.results.single cimport Result, new_result, write_fit_residuals
from fastfit._core.shapes.columns cimport MOST_COLUMNS, Columns, Stored
from fastfit._core.shapes.fields cimport MOST_INPUTS, Field
from fastfit._kernels.point_table cimport RUN

cnp.import_array()

cdef Py_ssize_t CACHE_LINE = 64


cdef inline void copy_values(
    char* target, Py_ssize_t target_stride, const char* source, Py_ssize_t source_stride, int size,
    int count,
) noexcept nogil:
    cdef int i
    if size == 8:  # a constant size compiles to one instruction
        for i in range(count):
            memcpy(target + i * target_stride, source + i * source_stride, 8)
    elif size == 2:
        for i in range(count):
            memcpy(target + i * target_stride, source + i * source_stride, 2)
    else:
        for i in range(count):
            target[i * target_stride] = source[i * source_stride]


cdef void write_rows(
    const Columns* columns, Py_ssize_t row, int count, const Fit* fits
) noexcept nogil:
    cdef Stored column
    cdef int k
    for k in range(columns.count):
        column = columns.at[k]
        if column.data != NULL:
            copy_values(
                column.data + row * column.stride, column.stride,
                <const char*>fits + columns.members[k].offset, sizeof(Fit),
                columns.members[k].size, count,
            )


cdef void read_rows(const Columns* columns, Py_ssize_t row, int count, Fit* fits) noexcept nogil:
    """Fill in fits whose other members are zero already."""
    cdef Stored column
    cdef int k
    for k in range(columns.count):
        column = columns.at[k]
        if column.data != NULL:
            copy_values(
                <char*>fits + columns.members[k].offset, sizeof(Fit),
                column.data + row * column.stride, column.stride, columns.members[k].size, count,
            )
    for k in range(count if columns.derive != NULL else 0):
        columns.derive(&fits[k])
        if fits[k].status:
            blank(&fits[k])


cdef Table new_table(Descriptor descriptor, tuple shape):
    cdef Table table = Table.__new__(Table)
    cdef Py_ssize_t length
    table.descriptor, table.shape, table.size = descriptor, shape, 1
    for length in shape:
        table.size *= length
    table.columns.count, table.columns.members = descriptor.column_count, descriptor.members
    return table


@cython.final
cdef class Table:
    """Many fits, by columns. It is filled once, by whoever makes it, and then never changes."""

    cdef int allocate(self, uint64_t left_out, uint64_t uniform) except -1:
        """Make room for each column that is not left out. A uniform one has a single value."""
        cdef Py_ssize_t starts[MOST_COLUMNS]
        cdef cnp.npy_intp total = 0
        cdef Py_ssize_t rows = self.size + RUN  # so that the last run can be written whole
        cdef char* first
        cdef int k
        for k in range(self.columns.count):
            starts[k] = total
            self.columns.at[k].stride = 0 if uniform >> k & 1 else self.columns.members[k].size
            if not left_out >> k & 1:  # an odd number of cache lines avoids conflict misses
                total += (self.columns.at[k].stride * rows // CACHE_LINE + 1 | 1) * CACHE_LINE
        total += CACHE_LINE
        self.memory = cnp.PyArray_EMPTY(1, &total, cnp.NPY_UINT8, 0)
        first = cnp.PyArray_BYTES(self.memory)
        first += -<size_t>first % CACHE_LINE
        for k in range(self.columns.count):
            self.columns.at[k].data = NULL if left_out >> k & 1 else first + starts[k]
        if left_out & ~(self.descriptor.robust_columns | self.descriptor.optional_columns):
            self.columns.derive = self.descriptor.derive
        return 0

    cdef Table spread_out(self):
        """Return a copy in which every row has its own values."""
        return Table.of_columns(self.descriptor, self.by_name())

    cdef object view(self, int index):
        cdef Stored column = self.columns.at[index]
        offset = column.data - cnp.PyArray_BYTES(self.memory)
        kind = self.descriptor.record[index]
        return np.ndarray(self.size, kind, self.memory, offset, column.stride).reshape(self.shape)

    @staticmethod
    def of_fits(Descriptor descriptor not None, cnp.ndarray fits not None, bint tested, /):
        """Take a contiguous array of Fits. `tested` keeps their thresholds."""
        cdef Table table = new_table(descriptor, (len(fits),))
        table.allocate(descriptor.vote_column if tested else descriptor.robust_columns, 0)
        write_rows(&table.columns, 0, table.size, <const Fit*>cnp.PyArray_DATA(fits))
        return table

    @staticmethod
    def of_columns(Descriptor descriptor not None, dict columns not None, /):
        """Take arrays by name, as `by_name` gives them."""
        cdef Table table = new_table(descriptor, np.shape(columns["status"]))
        table.allocate(~descriptor.column_bits(columns) & ((1ULL << table.columns.count) - 1), 0)
        for name, values in columns.items():
            table.view(descriptor.record.names.index(name))[...] = values
        return table

    def by_name(self):
        """Return a view of each column that is stored."""
        return {
            name: self.view(index)
            for index, name in enumerate(self.descriptor.record.names)
            if self.columns.at[index].data != NULL
        }

    def column(self, str name, /):
        """Return a view of one column, or None if it is not stored."""
        cdef int index = self.descriptor.record.names.index(name)
        return None if self.columns.at[index].data == NULL else self.view(index)

    def field(self, Field field not None, /):
        """Return a field of every row."""
        cdef int width = field.length * field.length if field.axes == 2 else field.length
        cdef tuple shape = self.shape + (field.length,) * field.axes
        cdef cnp.npy_intp sizes[MOST_AXES + 2]
        cdef Stored inputs[MOST_INPUTS]
        cdef Fit fits[RUN]
        cdef Py_ssize_t row = 0
        cdef int count, k
        for k in range(len(shape)):
            sizes[k] = shape[k]
        out = cnp.PyArray_EMPTY(len(shape), sizes, cnp.NPY_DOUBLE, 0)
        cdef double* values = <double*>cnp.PyArray_DATA(out)
        if field.get_bulk != NULL:
            for k in range(len(field.input_names)):
                inputs[k] = self.columns.at[field.inputs[k]]
            field.get_bulk(inputs, field.length, self.size, values)
            return out
        memset(fits, 0, sizeof(fits))
        while row < self.size:
            count = <int>min(self.size - row, <Py_ssize_t>RUN)
            read_rows(&self.columns, row, count, fits)
            for k in range(count):
                field.get(&fits[k], values + (row + k) * width)
            row += count
        return out

    def single(self, Py_ssize_t row, str method, inliers, extras, /):
        """Return the result in a row, which is counted through all the axes."""
        cdef Result result = new_result(self.descriptor, method)
        if not 0 <= row < self.size:
            raise IndexError(f"there is no row {row} among {self.size}")
        read_rows(&self.columns, row, 1, &result.fit)
        if inliers is not None:
            inliers.flags.writeable = False
        result.flags, result.extras = inliers, extras
        return result

    def residuals(self, list coordinates, list masks, /):
        """Return residuals from each row, of points that lie along a last axis."""
        cdef Layout layout
        cdef Points points
        cdef Py_ssize_t group, before
        cdef Fit fit
        shape = np.broadcast_shapes((*self.shape, 1), *[array.shape for array in coordinates])
        coordinates = [np.broadcast_to(array, shape) for array in coordinates]
        masks = [np.broadcast_to(mask, shape) for mask in masks]
        numbers = np.arange(self.size).reshape(self.shape)
        cdef cnp.ndarray rows = np.broadcast_to(numbers, shape[:len(shape) - 1]).flatten()
        out = np.empty(shape)
        lay_out(&layout, len(coordinates), coordinates, masks, None, False)
        points = layout.first
        for group in range(len(rows)):
            memset(&fit, 0, sizeof(Fit))  # a failed row leaves NaN in members that are not stored
            read_rows(&self.columns, (<cnp.npy_intp*>cnp.PyArray_DATA(rows))[group], 1, &fit)
            before = view_group(&layout, group, &points)
            write_fit_residuals(
                &self.descriptor.shape, &points, fit.model, <double*>cnp.PyArray_DATA(out) + before
            )
        return out
