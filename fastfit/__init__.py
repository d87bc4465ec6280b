"""Fast, accurate fits of lines, circles and their kin, to points and in images."""

try:
    from fastfit._kernels.dispatch import KERNEL_SET as _KERNEL_SET  # noqa: F401
except ModuleNotFoundError as error:
    if error.name != "fastfit._kernels.dispatch":
        raise
    raise ImportError(
        f"fastfit was imported from its uncompiled source folder, {__path__[0]}. Start Python in "
        "another directory (or with -P) to use an installed copy, or compile this one by running "
        "`pip install -e .` in the checkout."
    ) from None

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fastfit._core.base.errors import ConvergenceError, DegenerateError
from fastfit.circle import Circle, circle_through, fit_circle, vote_circle
from fastfit.config import __version__, set_workers, show_config
from fastfit.line import Line, fit_line, trim_line

# Each compiled module adds to the time of the import, so these wait until first used.
_LAZY = {
    **dict.fromkeys(("fit_circles", "fit_ellipses", "fit_lines"), "fastfit.batch"),
    **dict.fromkeys(("Ellipse", "fit_ellipse"), "fastfit.ellipse"),
    **dict.fromkeys(("find_circles", "find_ellipses", "find_lines"), "fastfit.find"),
    **dict.fromkeys(("PolynomialFit", "fit_polynomial"), "fastfit.polynomial"),
    **dict.fromkeys(("PolynomialFits", "fit_polynomials"), "fastfit.polynomials"),
    **dict.fromkeys(("Circles", "Ellipses", "Lines", "Status"), "fastfit.shapes"),
    **dict.fromkeys(
        (
            "Circle3D",
            "Cylinder",
            "Line3D",
            "Plane",
            "Sphere",
            "fit_cylinder",
            "fit_plane",
            "fit_sphere",
        ),
        "fastfit.space",
    ),
    **dict.fromkeys(
        (
            "Circles3D",
            "Cylinders",
            "Lines3D",
            "Planes",
            "Spheres",
            "fit_cylinders",
            "fit_planes",
            "fit_spheres",
        ),
        "fastfit.space_batch",
    ),
    **dict.fromkeys(("detect_circles", "detect_ellipses"), "fastfit.image"),
    **dict.fromkeys(("detect_edges", "detect_lines"), "fastfit.edges"),
    **dict.fromkeys(
        ("measure_circle", "measure_ellipse", "measure_line", "measure_width"), "fastfit.measure"
    ),
    **dict.fromkeys(("Width", "Widths"), "fastfit.widths"),
    "Moments": "fastfit.moments",
    "plot": "fastfit.plotting",
    "rolling_lines": "fastfit.rolling",
    "SVRCircleDetector": "fastfit.svr",
}

if TYPE_CHECKING:
    from fastfit.batch import fit_circles, fit_ellipses, fit_lines
    from fastfit.edges import detect_edges, detect_lines
    from fastfit.ellipse import Ellipse, fit_ellipse
    from fastfit.find import find_circles, find_ellipses, find_lines
    from fastfit.image import detect_circles, detect_ellipses
    from fastfit.measure import measure_circle, measure_ellipse, measure_line, measure_width
    from fastfit.moments import Moments
    from fastfit.plotting import plot
    from fastfit.polynomial import PolynomialFit, fit_polynomial
    from fastfit.polynomials import PolynomialFits, fit_polynomials
    from fastfit.rolling import rolling_lines
    from fastfit.shapes import Circles, Ellipses, Lines, Status
    from fastfit.space import (
        Circle3D,
        Cylinder,
        Line3D,
        Plane,
        Sphere,
        fit_cylinder,
        fit_plane,
        fit_sphere,
    )
    from fastfit.space_batch import (
        Circles3D,
        Cylinders,
        Lines3D,
        Planes,
        Spheres,
        fit_cylinders,
        fit_planes,
        fit_spheres,
    )
    from fastfit.svr import SVRCircleDetector
    from fastfit.widths import Width, Widths
else:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module 'fastfit' has no attribute {name!r}")
        globals()[name] = getattr(import_module(_LAZY[name]), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY})


__all__ = [
    "Circle",
    "Circle3D",
    "Circles",
    "Circles3D",
    "ConvergenceError",
    "Cylinder",
    "Cylinders",
    "DegenerateError",
    "Ellipse",
    "Ellipses",
    "Line",
    "Line3D",
    "Lines",
    "Lines3D",
    "Moments",
    "Plane",
    "Planes",
    "PolynomialFit",
    "PolynomialFits",
    "SVRCircleDetector",
    "Sphere",
    "Spheres",
    "Status",
    "Width",
    "Widths",
    "__version__",
    "circle_through",
    "detect_circles",
    "detect_edges",
    "detect_ellipses",
    "detect_lines",
    "find_circles",
    "find_ellipses",
    "find_lines",
    "fit_circle",
    "fit_circles",
    "fit_cylinder",
    "fit_cylinders",
    "fit_ellipse",
    "fit_ellipses",
    "fit_line",
    "fit_lines",
    "fit_plane",
    "fit_planes",
    "fit_polynomial",
    "fit_polynomials",
    "fit_sphere",
    "fit_spheres",
    "measure_circle",
    "measure_ellipse",
    "measure_line",
    "measure_width",
    "plot",
    "rolling_lines",
    "set_workers",
    "show_config",
    "trim_line",
    "vote_circle",
]
