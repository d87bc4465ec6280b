from typing import Any

from fastfit._core.results.single import Circle, Line

def fit_line(
    x: Any,
    y: Any,
    method: Any,
    weights: Any,
    sigma_x: Any,
    sigma_y: Any,
    correlation: Any,
    through: Any,
    robust: Any,
    threshold: Any,
    nan_policy: Any,
    seed: Any,
    /,
) -> Line: ...
def fit_circle(
    x: Any,
    y: Any,
    method: Any,
    weights: Any,
    radius: Any,
    robust: Any,
    threshold: Any,
    nan_policy: Any,
    seed: Any,
    /,
) -> Circle: ...
def vote_circle(
    x: Any, y: Any, samples: Any, threshold: Any, nan_policy: Any, seed: Any, /
) -> Circle: ...
def circle_through(p: Any, q: Any, r: Any, /) -> Circle: ...
def trim_line(
    x: Any, y: Any, factor: Any, rounds: Any, method: Any, nan_policy: Any, /
) -> Line: ...
