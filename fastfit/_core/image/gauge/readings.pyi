from typing import Any, final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastfit._core.shapes.descriptor import Descriptor

@final
class Calipers:
    def __init__(
        self,
        descriptor: Descriptor[Any],
        image: ArrayLike,
        mask: ArrayLike | None,
        search: float | None,
        polarity: str,
        pick: str,
        count: int | None,
        arc: tuple[float, float] | None,
        threshold: float | None,
        min_contrast: float | None,
        sides: int = 1,
        width: float | None = None,
        /,
    ) -> None: ...
    def across_arc(
        self, x: float, y: float, major: float, minor: float, angle: float, /
    ) -> list[tuple[NDArray[np.void], NDArray[np.bool_], dict[str, Any]]]: ...
    def across_line(
        self, x: float, y: float, end_x: float, end_y: float, /
    ) -> list[tuple[NDArray[np.void], NDArray[np.bool_], dict[str, Any]]]: ...
    @property
    def shared(self) -> float: ...
