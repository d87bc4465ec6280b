from collections.abc import Callable
from typing import Any, TypeVar

from fastfit._core.drivers.stream import Accumulator
from fastfit._core.shapes.descriptor import Descriptor
from fastfit._types import Floats

_Result = TypeVar("_Result")

def sum_chunk(x: Any, y: Any, weights: Any, nan_policy: Any, arc: Any, scale: Any, /) -> Floats: ...
def fit_circle(
    descriptor: Descriptor[_Result],
    measured: Accumulator,
    method: Any,
    radius: Any,
    run_pass: Callable[[Any, Any], Floats],
    /,
) -> _Result: ...
