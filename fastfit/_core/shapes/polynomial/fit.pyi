from typing import Any

import numpy as np
from numpy.typing import NDArray

def fit(
    x: Any, y: Any, degree: Any, weights: Any, nan_policy: Any, /
) -> tuple[tuple[float, ...], float, float, float, int]: ...
def power_series(
    series: tuple[float, ...], middle: float, half: float, rms: float, /
) -> NDArray[np.float64]: ...
def evaluate(
    series: tuple[float, ...], middle: float, half: float, values: NDArray[np.float64], /
) -> None: ...
