from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from fastfit._core.data.grouping import Groups

@final
class Plan:
    @staticmethod
    def for_lines(
        method: Any,
        weights: Any,
        sigma_x: Any,
        sigma_y: Any,
        correlation: Any,
        through: Any,
        robust: Any,
        threshold: Any,
        nan_policy: Any,
        seed: Any,
        /,
    ) -> Plan: ...
    @staticmethod
    def for_circles(
        method: Any, radius: Any, robust: Any, threshold: Any, nan_policy: Any, seed: Any, /
    ) -> Plan: ...
    @property
    def method(self) -> str: ...
    def run(self, groups: Groups, /) -> tuple[NDArray[np.void], NDArray[np.bool_] | None]: ...
