"""Type aliases of the public signatures."""

from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from numpy.random import Generator

Floats: TypeAlias = NDArray[np.float64]
LineMethod: TypeAlias = Literal["orthogonal", "ols", "zone"]
CircleMethod: TypeAlias = Literal[
    "geometric", "hyper", "taubin", "pratt", "kasa", "zone", "enclosing", "inscribed"
]
EllipseMethod: TypeAlias = Literal["geometric", "taubin", "direct"]
NanPolicy: TypeAlias = Literal["raise", "omit"]
Radius: TypeAlias = float | tuple[float | None, float | None] | None
Seed: TypeAlias = "int | Generator | None"  # quoted, for numpy.random is slow to import
