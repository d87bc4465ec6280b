"""Confidence intervals by Student's t, without SciPy."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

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
