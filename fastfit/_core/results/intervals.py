"""Confidence intervals by Student's t, without SciPy."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastfit._core.data.conversion import float_values

# From here up, Fisher's expansion of the quantile is good to ten digits at any usual level.
MANY_DEGREES = 500


class Intervals(dict[str, NDArray[np.float64]]):
    """The (low, high) of each parameter, by key or by attribute."""

    __slots__ = ()

    def __getattr__(self, name: str) -> NDArray[np.float64]:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"no interval for {name!r}; there are {list(self)}") from None


def _central_share(angle: float, dof: int) -> tuple[float, float]:
    """Return P(|T| < sqrt(dof) tan(angle)) and its derivative: the integral of cos^(dof - 1)."""
    sine, cosine = math.sin(angle), math.cos(angle)
    area, whole = (angle, math.pi / 2) if dof % 2 else (sine, 1.0)
    for power in range(3 - dof % 2, dof, 2):
        area = (sine * cosine ** (power - 1) + (power - 1) * area) / power
        whole *= (power - 1) / power
    return area / whole, cosine ** (dof - 1) / whole


@lru_cache(maxsize=1024)
def student_quantile(level: float, dof: float) -> float:
    """Return the t for which P(|T| < t) is `level`; infinite `dof` gives the normal's."""
    from statistics import NormalDist  # slow to import, and rarely needed

    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.95, not {level!r}")
    if not dof > 0:
        return math.nan
    z = -NormalDist().inv_cdf((1 - level) / 2)
    if dof >= MANY_DEGREES:
        terms = (
            (z**2 + 1) / 4,
            (5 * z**4 + 16 * z**2 + 3) / 96,
            (3 * z**6 + 19 * z**4 + 17 * z**2 - 15) / 384,
            (79 * z**8 + 776 * z**6 + 1482 * z**4 - 1920 * z**2 - 945) / 92160,
        )
        return z * (1 + sum(term / dof**order for order, term in enumerate(terms, 1)))
    angle = math.atan(z / math.sqrt(dof))
    step = 1.0
    while step > 1e-15 * angle:  # the share is concave, so Newton's steps rise to the root
        share, slope = _central_share(angle, int(dof))
        step = (level - share) / slope
        angle += max(step, 0.0)
    return math.sqrt(dof) * math.tan(angle)


def student_quantiles(level: float, dof: Any) -> Any:
    """Return `student_quantile` for each of an array of degrees of freedom."""
    student_quantile(float(level), 0)  # a bad level is refused even if there are none
    distinct, which = np.unique(dof, return_inverse=True)
    quantiles = np.array([student_quantile(float(level), each) for each in distinct.tolist()])
    return quantiles[which].reshape(np.shape(dof))


def band(
    y: Any,
    error: Any,
    quantile: Any,
    kind: str = "mean",
    noise: Any = 0,
    weights: Any = None,
    is_weighted: bool = False,
) -> NDArray[np.float64]:
    """Return (low, high) along a last axis. `noise` is that of a point whose weight is one."""
    if kind not in ("mean", "new"):
        raise ValueError(f"kind must be 'mean' or 'new', not {kind!r}")
    if kind == "mean" and weights is not None:
        raise ValueError("weights are those of new points, and need kind='new'")
    if kind == "new" and weights is None and is_weighted:
        raise ValueError("the points had weights or sigmas, so new ones need weights, 1 / variance")
    if kind == "new":
        weights = 1.0 if weights is None else float_values(weights, "weights")
        if np.any(weights <= 0):
            raise ValueError("the weights of new points must be positive")
        error = np.hypot(error, noise / np.sqrt(weights))
    return np.stack([y - quantile * error, y + quantile * error], axis=-1)
