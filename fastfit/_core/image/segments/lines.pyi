from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastfit._core.shapes.descriptor import Descriptor

def detect(
    line: Descriptor[Any],
    pixels: ArrayLike,
    mask: ArrayLike | None,
    min_length: float | None,
    max_gap: float | None,
    /,
) -> tuple[NDArray[np.void], dict[str, NDArray[Any] | None]]: ...
