"""The sweep's cases for ellipses and shapes in space, in the usual dtypes and layouts."""

from functools import partial

import cv2
import numpy as np
import ovals
import solids
from speed_ellipses import TRUTH, scipy_ellipse
from speed_space import NOISE, plane_by_eigh
from sweep_points import FORMS, columns

import fastfit as ff

SIZES = [30, 1000, 10**5]
CLOUDS = {
    "float64": np.asarray,
    "float32": partial(np.asarray, dtype=np.float32),
    "Fortran": np.asfortranarray,
    "columns of (n, 4)": lambda points: np.column_stack([points, points[:, 0]])[:, :3],
}


def packed(given):
    points = given[0] if len(given) == 1 else np.column_stack(given)
    is_native = getattr(points, "dtype", None) in (np.int32, np.float32)
    return points if is_native else np.asarray(points, np.float32)


def ellipse(method, form, n):
    given = form(10 * ovals.noisy(np.random.default_rng(n), TRUTH, n, 0.5))

    def doubles():
        return [np.asarray(column, float) for column in columns(given)]

    peers = {"least_squares": lambda: scipy_ellipse(*doubles())}
    if method == "direct":
        peers = {
            "cv2": lambda: cv2.fitEllipseDirect(packed(given)),
            "NumPy": lambda: ovals.direct(*doubles()),
        }
    return lambda: ff.fit_ellipse(*given, method=method), peers


def solid(name, form, n):
    points, origin, direction = getattr(solids, name)(np.random.default_rng(n), n, NOISE)
    points = form(points)
    peers = {
        "line": {"cv2": lambda: cv2.fitLine(packed([points]), cv2.DIST_L2, 0, 0.01, 0.01)},
        "plane": {
            "cv2": lambda: cv2.PCACompute(points, None),
            "NumPy": lambda: plane_by_eigh(points),
        },
        "sphere": {"leastsq": lambda: solids.fit_sphere(points, origin + 0.1, 2.1)},
        "cylinder": {"leastsq": lambda: solids.fit_cylinder(points, origin + 0.1, direction, 2.1)},
    }
    return partial(getattr(ff, f"fit_{name}"), points), peers[name]


def cases():
    for n in SIZES:
        for label, form in FORMS.items():
            for method in ("direct", "geometric"):
                yield f"fit_ellipse, {method}, {label}", n, partial(ellipse, method, form, n)
        for label, form in CLOUDS.items():
            for name in ("line", "plane", "sphere", "cylinder"):
                yield f"fit_{name}, 3-D, {label}", n, partial(solid, name, form, n)
