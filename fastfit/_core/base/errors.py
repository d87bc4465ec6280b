"""The library's exceptions."""


class DegenerateError(ValueError):
    """The points fix no shape: too few, identical, collinear for a circle, and so on."""

    __module__ = "fastfit"


class ConvergenceError(RuntimeError):
    """An iteration did not reach its optimum."""

    __module__ = "fastfit"
