"""Say how to install an optional dependency that is missing."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Guard the imports of the packages that an extra brings."""
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"this needs fastfit's {extra} extra ({str(error).splitlines()[0]}); "
            f'in a checkout of fastfit, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error
