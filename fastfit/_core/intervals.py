"""The name by which pickled confidence intervals find their class."""

from fastfit._core.results.intervals import Intervals

__all__ = ["Intervals"]
