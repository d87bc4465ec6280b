from typing import Any

import numpy as np
from numpy.typing import NDArray

def real_values(values: Any, name: str, /) -> tuple[NDArray[Any], NDArray[np.bool_] | None]: ...
def float_values(values: Any, name: str, /) -> NDArray[np.float64]: ...
