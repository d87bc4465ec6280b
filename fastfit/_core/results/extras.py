"""Extras: the attributes of a result that only some functions give, such as a detector's score."""

from typing import Any, Generic, TypeVar

from fastfit._core.shapes.fields import ZONE_WIDTH
from fastfit._core.solve.form_methods import FORM_METHODS

Value = TypeVar("Value")


class Extra(Generic[Value]):
    """An attribute that is None unless the function that made the result knew it.

    `is_length` marks lengths and points, which `scaled` multiplies.
    """

    def __init__(self, doc: str, *, is_length: bool = False) -> None:
        self.__doc__ = doc
        self.is_length = is_length

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, result: Any, owner: type | None = None) -> Value | None:
        return self if result is None else result._extra(self.name)  # type: ignore[return-value]


class FormError(Extra[Any]):
    """A fit of form keeps its form error in its Fit, and a measured shape among its extras."""

    def __init__(self) -> None:
        doc = "The largest residual less the smallest, for a fit of form; or None."
        super().__init__(doc, is_length=True)

    def __get__(self, result: Any, owner: type | None = None) -> Any:
        if result is not None and result.method in FORM_METHODS:
            return ZONE_WIDTH.__get__(result, owner)
        return super().__get__(result, owner)
