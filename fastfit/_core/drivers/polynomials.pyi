from typing import Any

from fastfit._core.data.grouping import Groups

def fit_groups(
    groups: Groups,
    terms: int,
    nan_policy: str,
    robust: bool,
    threshold: float | None,
    seed: Any,
    in_sigmas: bool,
    unit: float,
    /,
) -> tuple[Any, Any, Any, Any, Any]: ...
