from typing import Any

import numpy as np
from numpy.typing import NDArray

def less_origin(values: Any, origin: Any, name: str, /) -> NDArray[np.float64]: ...

seconds_after: np.ufunc
