from typing import Any

from numpy.typing import NDArray

def detect_circles(
    pixels: object, radius: object, max_circles: object, centerline: bool, mask: object, /
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]: ...
