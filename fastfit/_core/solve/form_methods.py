"""The methods of the fits of form, which a few extreme points decide."""

FORM_METHODS = ("zone", "enclosing", "inscribed")


def refuse_form(method: object, reason: str) -> None:
    """Raise if the method is one of them."""
    if isinstance(method, str) and method in FORM_METHODS:
        raise ValueError(f"method={method!r} is decided by the extreme points, {reason}")
