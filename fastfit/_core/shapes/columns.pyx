"""Name the members of a Fit, so that each shape stores only its own, and by name."""

import numpy as np

from fastfit._core.base.types cimport MOST_DETAILS, Fit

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

cdef list SHARED = (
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
