from typing import Any

import numpy as np
from numpy.typing import NDArray

_Found = tuple[NDArray[np.void], NDArray[np.int32], NDArray[np.float64]]

def find_lines(
    x: Any, y: Any, threshold: Any, max_lines: Any, max_gap: Any, nan_policy: Any, seed: Any, /
) -> _Found: ...
def find_circles(
    x: Any, y: Any, radius: Any, threshold: Any, max_circles: Any, nan_policy: Any, seed: Any, /
) -> _Found: ...
