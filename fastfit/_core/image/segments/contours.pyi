import numpy as np
from numpy.typing import ArrayLike, NDArray

def detect(pixels: ArrayLike, mask: ArrayLike | None, /) -> list[NDArray[np.float64]]: ...
