from typing import Any

from fastfit._core.shapes.fields import Fitted

def predict(fitted: Fitted, x: Any, /) -> Any: ...
