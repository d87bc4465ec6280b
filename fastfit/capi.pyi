from collections.abc import Callable
from typing import Literal

METHODS: dict[str, int]

def function(
    name: Literal["fit_line", "fit_circle", "fit_robust_line", "fit_robust_circle"], /
) -> Callable[..., int]: ...
