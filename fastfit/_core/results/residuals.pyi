from collections.abc import Callable
from typing import Any

def broadcast_residuals(residuals: Callable[..., Any], *coordinates: Any) -> Any: ...
