import numpy as np
from numpy.typing import NDArray

def sort_by_code(
    codes: NDArray[np.int64], lowest: int, span: int, /
) -> tuple[NDArray[np.int64], NDArray[np.int64] | None]: ...
