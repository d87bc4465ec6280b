"""Results, their fields and intervals, and their stored formats."""

from fastfit._core.results.single import restore

__all__ = ["restore"]  # pickles name it here
