from typing import Any

from fastfit._core.results.flat import Extra

class FormError(Extra[Any]):
    def __init__(self) -> None: ...
