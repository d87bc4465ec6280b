from collections.abc import Callable
from typing import Any, TypeVar

from typing_extensions import disjoint_base

from fastfit._core.shapes.descriptor import Descriptor
from fastfit._types import Floats

_Result = TypeVar("_Result")

@disjoint_base
class Accumulator:
    @property
    def count(self) -> int: ...
    def update(self, x: Any, y: Any, weights: Any, nan_policy: Any, /) -> None: ...
    def merge(self, other: Accumulator, /) -> None: ...
    def flat(self, shape: Descriptor[_Result], method: Any, through: Any, /) -> _Result: ...
    def line(self, line: Descriptor[_Result], method: Any, through: Any, /) -> _Result: ...
    def circle(self, circle: Descriptor[_Result], method: Any, /) -> _Result: ...

def restore(
    version: int, regression: Any, isotropic: Any, precision: Any, space: Any = None, /
) -> Accumulator: ...
def sum_chunk(x: Any, y: Any, weights: Any, nan_policy: Any, arc: Any, scale: Any, /) -> Floats: ...
def fit_circle(
    descriptor: Descriptor[_Result],
    measured: Accumulator,
    method: Any,
    radius: Any,
    run_pass: Callable[[Any, Any], Floats],
    /,
) -> _Result: ...
