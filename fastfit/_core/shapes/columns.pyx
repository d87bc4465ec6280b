"""Name the members of a Fit, so that each shape stores only its own, and by name."""

import numpy as np

from libc.stdint cimport int16_t, int64_t
from libc.string cimport memset

from fastfit._core.base.types cimport MOST_DETAILS, Fit
from fastfit._kernels.point_table cimport RUN

FIT = np.dtype([
    *[(name, "f8") for name in "x y normal_x normal_y level z normal_z minor".split()],
    ("n", "i8"),
    *[(name, "f8") for name in ("weight", "squares", "variance")],
    *[(f"detail_{index}", "f8") for index in range(MOST_DETAILS)],
    ("threshold", "f8"),
    ("votes", "i8"),
    *[(name, "i2") for name in ("scale_x", "scale_y", "scale_weight", "flags")],
    ("status", "i1"),
], align=True)
if FIT.itemsize != sizeof(Fit):
    raise ImportError("FIT does not match the Fit struct")

cdef list SHARED = (  # in the order of the enum
    "n weight squares variance threshold votes scale_x scale_y scale_weight flags status".split()
)


def record_of(dict columns, /):
    """Return the dtype that views a Fit as a shape's own columns and those that all shapes have."""
    members = columns | {name: name for name in SHARED}
    formats, offsets = zip(*[FIT.fields[member] for member in members.values()])
    return np.dtype(
        {"names": list(members), "formats": formats, "offsets": offsets, "itemsize": FIT.itemsize}
    )


def covariance_columns(*parameters):
    """Name the details that hold a symmetric matrix of these parameters."""
    pairs = [f"{a}_by_{b}" for row, a in enumerate(parameters) for b in parameters[row:]]
    return {name: f"detail_{index}" for index, name in enumerate(pairs)}


cdef void write_plain_rows(
    const Columns* columns, Py_ssize_t row, const double* sizes, int flags
) noexcept nogil:
    """Write the integer columns of a RUN of fits that succeeded, unscaled, on all their points."""
    cdef int64_t* counts = <int64_t*>shared_column(columns, Shared.COUNT).data + row
    cdef int16_t* all_flags = <int16_t*>shared_column(columns, Shared.FLAGS).data + row
    cdef int i
    for i in range(RUN):
        counts[i] = <int64_t>sizes[i]
    for i in range(RUN):
        all_flags[i] = flags
    for i in range(<int>Shared.SCALE_X, <int>Shared.SCALE_WEIGHT + 1):
        memset(<int16_t*>shared_column(columns, <Shared>i).data + row, 0, RUN * sizeof(int16_t))
    memset(shared_column(columns, Shared.STATUS).data + row, 0, RUN)
