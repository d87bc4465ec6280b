"""Check the options of y on x that go beyond least squares and its classical errors."""

from math import inf
from operator import index
from typing import Any, get_args

from fastfit._core.results.intervals import student_quantile
from fastfit._core.shapes.line.descriptor import Inference
from fastfit._types import Errors, LineMethod

METHODS = (*get_args(LineMethod), "theil-sen")
ERRORS = get_args(Errors)
USUAL_LEVEL = 0.95


def _refuse(name: str, others: Any, allowed: tuple[str, ...]) -> None:
    for other, value in zip(("weights", "sigmas", "through", "robust"), others, strict=True):
        if other not in allowed and (value if other == "robust" else value is not None):
            raise ValueError(f"{name} cannot be used with {other}")


def inference(method: Any, errors: Any, lags: Any, level: Any, is_cloud: bool, others: Any) -> Any:
    """Return what to pass as the method. `others` is (weights, sigmas, through, robust)."""
    if method is not None and method not in METHODS:
        raise ValueError(f"method must be one of {METHODS}, not {method!r}")
    if errors not in ERRORS:
        raise ValueError(f"errors must be one of {ERRORS}, not {errors!r}")
    if lags is not None and errors != "hac":
        raise ValueError("lags needs errors='hac'")
    if level is not None and method != "theil-sen":
        raise ValueError("level needs method='theil-sen'; other fits take it in their intervals")
    if errors != "classical":
        if method != "ols" and (is_cloud or method is not None):
            raise ValueError(f"errors={errors!r} is for method='ols'")
        _refuse(f"errors={errors!r}", others, ("weights", "through"))
        if lags is not None and not 0 <= index(lags) < 2**31:
            raise ValueError(f"lags must be at least 0, and fewer than the points, not {lags}")
        return Inference(errors, -1 if lags is None else index(lags), 0, 0)
    if method != "theil-sen":
        return method
    _refuse("method='theil-sen'", others, ())
    level = USUAL_LEVEL if level is None else float(level)
    return Inference(method, 0, level, student_quantile(level, inf))
