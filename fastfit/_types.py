"""Type aliases of the public signatures."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from numpy.random import Generator

Floats: TypeAlias = NDArray[np.float64]
LineMethod: TypeAlias = Literal["orthogonal", "ols", "zone"]
CircleMethod: TypeAlias = Literal[
    "geometric", "hyper", "taubin", "pratt", "kasa", "zone", "enclosing", "inscribed"
]
TrendMethod: TypeAlias = LineMethod | Literal["theil-sen"]
Errors: TypeAlias = Literal["classical", "hc3", "hac"]
EllipseMethod: TypeAlias = Literal["geometric", "taubin", "direct"]
Labels: TypeAlias = ArrayLike | Sequence[ArrayLike] | Mapping[str, ArrayLike]
NanPolicy: TypeAlias = Literal["raise", "omit"]
Polarity: TypeAlias = Literal["any", "dark", "light"]
Pick: TypeAlias = Literal["strongest", "first", "last", "nearest"]
Radius: TypeAlias = float | tuple[float | None, float | None] | None
Seed: TypeAlias = "int | Generator | None"  # quoted, for numpy.random is slow to import
