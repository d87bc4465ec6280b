from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Indices: TypeAlias = NDArray[np.int64]

def number_by_bytes(labels: NDArray[Any], /) -> tuple[_Indices, _Indices]: ...
def count_codes(given_codes: _Indices, span: int, /) -> _Indices: ...
def sort_by_code(
    arrays: list[NDArray[Any]], given_codes: _Indices, counts: _Indices, /
) -> list[NDArray[Any]]: ...
