from typing import Any

from fastfit._core.data.grouping import Groups

def fit_groups(groups: Groups, terms: int, nan_policy: str, /) -> tuple[Any, Any, Any, Any]: ...
