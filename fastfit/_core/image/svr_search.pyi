from typing import Any

from numpy.typing import NDArray

def detect_circle(
    pixels: object, kernel: str, bound: float, sigma: float, epsilon: float, seed: object, /
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]: ...
def coarse_circle(
    pixels: object, kernel: str, bound: float, sigma: float, epsilon: float, seed: object, /
) -> tuple[float, float, float] | None: ...
