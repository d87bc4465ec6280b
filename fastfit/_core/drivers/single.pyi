from typing import Any, TypeVar

from fastfit._core.shapes.descriptor import Descriptor

_Result = TypeVar("_Result")

def fit(
    descriptor: Descriptor[_Result],
    x: Any,
    y: Any,
    method: Any,
    weights: Any,
    errors: Any,
    constraint: Any,
    robust: Any,
    threshold: Any,
    nan_policy: Any,
    seed: Any,
    /,
) -> _Result: ...
def vote(
    descriptor: Descriptor[_Result],
    x: Any,
    y: Any,
    samples: Any,
    threshold: Any,
    nan_policy: Any,
    seed: Any,
    /,
) -> _Result: ...
def circle_through(circle: Descriptor[_Result], p: Any, q: Any, r: Any, /) -> _Result: ...
def trim_line(
    line: Descriptor[_Result],
    x: Any,
    y: Any,
    factor: Any,
    rounds: Any,
    method: Any,
    nan_policy: Any,
    /,
) -> _Result: ...
