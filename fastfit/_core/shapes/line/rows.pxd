from fastfit._core.base.types cimport Options, Points
from fastfit._core.data.layout cimport Layout
from fastfit._core.shapes.columns cimport Columns
from fastfit._core.shapes.descriptor cimport Shortcut
from fastfit._kernels.point_table cimport Block


cdef bint fit_line_rows(
    const Points* source, const Block* run, const Options* options, const Columns* out,
    Py_ssize_t row,
) noexcept nogil
cdef Shortcut stack_shortcut(const Options* options, const Layout* layout)
