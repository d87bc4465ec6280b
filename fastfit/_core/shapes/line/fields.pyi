from typing import Any

from fastfit._core.shapes.fields import Field, Fitted

BAND: Field[Any]
RANKS: Field[Any]
TIME_FLAGS: dict[str, int]

def flags_of(fitted: Fitted, /) -> int: ...
def set_in_time(line: Fitted, origin: float, kind: str, /) -> None: ...
def predict(fitted: Fitted, x: Any, is_from_point: bool, /) -> Any: ...
