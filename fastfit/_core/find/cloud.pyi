from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastfit._core.shapes.descriptor import Descriptor

def find_shapes(
    sought: Descriptor[Any],
    richest: Descriptor[Any],
    x: Any,
    y: Any,
    radius: Any,
    threshold: Any,
    most: Any,
    max_gap: Any,
    nan_policy: Any,
    seed: Any,
    /,
) -> tuple[NDArray[np.void], NDArray[np.int32], NDArray[np.float64]]: ...
