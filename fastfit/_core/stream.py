"""The name by which a pickled `Moments` finds its reader."""

from fastfit._core.drivers.stream import restore

__all__ = ["restore"]
