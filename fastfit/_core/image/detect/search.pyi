from typing import Any

from numpy.typing import NDArray

from fastfit._core.shapes.descriptor import Descriptor

def detect(
    descriptor: Descriptor[Any],
    pixels: object,
    mask: object,
    radius: object,
    rings: object,
    polarity: object,
    min_score: object,
    most: object,
    /,
) -> tuple[NDArray[Any], dict[str, NDArray[Any] | None]]: ...
