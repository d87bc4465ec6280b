from typing import Any

from numpy.typing import NDArray

from fastfit._core.shapes.descriptor import Descriptor

def detect_circle(
    descriptor: Descriptor[Any],
    pixels: object,
    kernel: str,
    bound: float,
    sigma: float,
    epsilon: float,
    seed: object,
    /,
) -> tuple[NDArray[Any], dict[str, NDArray[Any] | None]]: ...
def coarse_circle(
    pixels: object, kernel: str, bound: float, sigma: float, epsilon: float, seed: object, /
) -> tuple[float, float, float] | None: ...
