from typing import Any, final

from fastfit._core.results.table import Table
from fastfit._core.shapes.descriptor import Descriptor
from fastfit._types import Floats

@final
class Windows:
    def __init__(
        self, x: Any, rests: Any, y: Any, size: int, span: float, least: int, centred: bool, /
    ) -> None: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    def slopes(self) -> Floats: ...
    def table(self, line: Descriptor[Any], flags: int, /) -> Table: ...
