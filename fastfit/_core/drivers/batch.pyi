from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from fastfit._core.data.grouping import Groups
from fastfit._core.results.table import Table

@disjoint_base
class Plan:
    def __init__(self, *arguments: Any, **keywords: Any) -> None: ...
    @property
    def method(self) -> str: ...
    def run(self, groups: Groups, /) -> tuple[Table, NDArray[np.bool_] | None]: ...
