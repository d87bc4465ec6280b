from collections.abc import Callable
from typing import Any

from fastfit._core.drivers.stream import Accumulator
from fastfit._core.results.single import Circle
from fastfit._types import Floats

def sum_chunk(x: Any, y: Any, weights: Any, nan_policy: Any, arc: Any, scale: Any, /) -> Floats: ...
def fit_circle(
    measured: Accumulator, method: Any, radius: Any, run_pass: Callable[[Any, Any], Floats], /
) -> Circle: ...
