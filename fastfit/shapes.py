"""Lines and Circles: many results, with each field as an array."""

from collections.abc import Iterator
from enum import IntEnum
from typing import Any, ClassVar, Generic, Self, SupportsIndex, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from fastfit._core.data.conversion import float_values
from fastfit._core.results.fields import CIRCLE_FIELDS, LINE_FIELDS, RECORD, Field
from fastfit._core.results.intervals import Intervals, confidence_intervals
from fastfit._core.results.single import FLAGS, Circle, Line, restore
from fastfit._core.results.stored import VERSION, check_version
from fastfit._types import Floats

Shape = TypeVar("Shape", Line, Circle)
Array = NDArray[Any]


class Status(IntEnum):
    """How a group's fit ended. Unless it is OK, the row holds NaN."""

    OK = 0
    TOO_FEW_POINTS = 1
    DEGENERATE = 2
    NOT_CONVERGED = 3


class _Derived:
    """A field that is worked out from the records each time it is read."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name
        self.__doc__ = getattr(Line if hasattr(Line, name) else Circle, name).__doc__

    def __get__(self, shapes: "Shapes[Any] | None", owner: type) -> Floats:
        if shapes is None:
            return self  # type: ignore[return-value]
        return shapes._fields[self.name].column(shapes._records)


def _frozen(arrays: dict[str, Array | None]) -> dict[str, Array]:
    kept = {name: array.view() for name, array in arrays.items() if array is not None}
    for array in kept.values():
        array.flags.writeable = False
    return kept


class Shapes(Generic[Shape]):
    """What Lines and Circles have in common. Only fastfit makes them.

    `rows` holds further arrays with a row for each shape: the public `keys`, `score`, `coverage`
    and `endpoints`; `inliers` for stacked groups; and `span`, each ragged group's (start, stop).
    `points` holds arrays with an entry for each input point: `labels`; and for ragged groups
    `inliers`, with the `order` that sorts them into their spans.
    """

    __slots__ = ("_method", "_points", "_records", "_rows")
    _fields: ClassVar[dict[str, Field]]
    _unknowns: ClassVar[int]

    def __init__(
        self,
        records: NDArray[np.void],
        method: str,
        rows: dict[str, Array | None] | None = None,
        points: dict[str, Array | None] | None = None,
    ) -> None:
        self._records = records
        self._method = method
        self._rows = _frozen(rows) if rows else {}
        self._points = _frozen(points) if points else {}

    rms = _Derived()
    chi2 = _Derived()

    @property
    def method(self) -> str:
        """The name of the method that gave these results."""
        return self._method

    @property
    def shape(self) -> tuple[int, ...]:
        """The leading axes of stacked input, or else (number of shapes,)."""
        return self._records.shape

    @property
    def status(self) -> NDArray[np.int8]:
        """Each row's `Status`."""
        return self._records["status"].astype(np.int8)

    @property
    def n(self) -> NDArray[np.int64]:
        """The number of points used."""
        return self._records["n"].copy()

    @property
    def dof(self) -> NDArray[np.int64]:
        """The degrees of freedom: points used less parameters fitted."""
        return np.maximum(self.n - self._unknowns + self._flag("constrained"), 0)

    @property
    def keys(self) -> Array | None:
        """The sorted labels of ``groups=``; None otherwise."""
        return self._rows.get("keys")

    @property
    def labels(self) -> NDArray[np.int32] | None:
        """From `find_lines` and `find_circles`, each point's row, or -1; None otherwise."""
        return self._points.get("labels")

    @property
    def inliers(self) -> NDArray[np.bool_] | None:
        """A flag for each input point, laid out as the input; None unless robust or found."""
        if self.labels is not None:
            return self.labels >= 0
        return self._rows.get("inliers", self._points.get("inliers"))

    @property
    def threshold(self) -> Floats | None:
        """The largest residual of an inlier; None unless robust or found."""
        return self._records["threshold"].copy() if self._tests_points() else None

    @property
    def significant(self) -> NDArray[np.bool_] | None:
        """Whether each shape stands out from chance; None unless robust or found."""
        return self._flag("significant") if self._tests_points() else None

    def confidence_interval(self, level: float = 0.95) -> Intervals:
        """Return each parameter's (low, high) along a last axis, by name."""
        dof = np.where(self._flag("given_sigmas"), np.inf, self.dof)
        return confidence_intervals(self, level, dof)

    def to_dict(self) -> dict[str, Array]:
        """Return flat columns with one row for each shape, as for `pandas.DataFrame`."""
        columns: dict[str, Array | None] = {"key": self.keys}
        for name in self._fields:
            values = getattr(self, name) if name != "covariance" else None
            if values is None or values.shape == self.shape:
                columns[name] = values
            else:
                stem, _, tail = name.partition("_")
                for axis, letter in enumerate("xy"):
                    columns[f"{stem}_{letter}_{tail}".rstrip("_")] = values[..., axis]
        columns |= {name: self._rows.get(name) for name in ("score", "coverage")}
        if "endpoints" in self._rows:
            ends = self._rows["endpoints"].reshape(-1, 4).T
            columns |= dict(zip(("start_x", "start_y", "end_x", "end_y"), ends, strict=True))
        for name in ("n", "dof", "threshold", "significant", "status"):
            columns[name] = getattr(self, name)
        return {name: np.ravel(values) for name, values in columns.items() if values is not None}

    def _flag(self, name: str) -> NDArray[np.bool_]:
        return np.asarray(self._records["flags"] & FLAGS[name] != 0)

    def _tests_points(self) -> bool:
        return bool(self._points) or "inliers" in self._rows

    def _offsets(self, x: ArrayLike, y: ArrayLike | None) -> tuple[Floats, Floats]:
        """Return the points less each shape's own, with the points on a last axis."""
        if y is None:
            pairs = float_values(x, "x")
            if pairs.shape[-1:] != (2,):
                raise ValueError(f"without y, points must have shape (..., 2), not {pairs.shape}")
            x, y = np.moveaxis(pairs[:, 0] if pairs.shape[1:] == (1, 2) else pairs, -1, 0)
        return float_values(x, "x") - self._stored("x"), float_values(y, "y") - self._stored("y")

    def _stored(self, name: str) -> Floats:
        return self._records[name][..., None]

    def _single(self, index: Any) -> Shape:
        rows = {name: array[index] for name, array in self._rows.items()}
        inliers = rows.pop("inliers", None)
        if self.labels is not None:
            inliers = self.labels == range(len(self))[np.ravel(index)[0]]
        elif "span" in rows:
            members = slice(*rows.pop("span"))
            order = self._points.get("order")
            inliers = self._points["inliers"][members if order is None else order[members]]
        rows.pop("keys", None)
        extras = {name: value if value.ndim else float(value) for name, value in rows.items()}
        return restore(VERSION, self._records[index], inliers, extras or None)  # type: ignore[return-value]

    def _subset(self, index: Any, records: NDArray[np.void]) -> Self:
        chosen = np.arange(self._records.size).reshape(self.shape)[index]
        rows: dict[str, Array | None] = {
            name: array.reshape(self._records.size, *array.shape[len(self.shape) :])[chosen]
            for name, array in self._rows.items()
        }
        points: dict[str, Array | None] = {**self._points}
        if self.labels is not None:
            renumbered = np.full(len(self) + 1, -1, np.int32)
            renumbered[chosen.ravel()] = np.arange(chosen.size)
            points["labels"] = renumbered[self.labels]
        return type(self)(records, self._method, rows, points)

    @overload
    def __getitem__(self, index: int) -> Shape: ...
    @overload
    def __getitem__(self, index: slice | Array | list[SupportsIndex]) -> Self: ...
    @overload
    def __getitem__(self, index: tuple[Any, ...]) -> Shape | Self: ...
    def __getitem__(self, index: Any) -> Shape | Self:
        if isinstance(index, str):
            raise TypeError(f"fields are attributes: use .{index}, or .to_dict()")
        records = self._records[index]
        return self._subset(index, records) if type(records) is np.ndarray else self._single(index)

    def __len__(self) -> int:
        return len(self._records)

    def __iter__(self) -> Iterator[Shape]:
        return (self[index] for index in range(len(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        state: tuple[Any, ...] = self._records, self._method, self._rows, self._points
        return _restore, (VERSION, type(self), *state)

    def __repr__(self) -> str:
        failed = np.count_nonzero(self.status)
        size = " x ".join(map(str, self.shape)) or "1"
        note = f", {failed} failed" if failed else ""
        return f"{type(self).__name__}({size}{note}, method={self._method!r})"


def _table(columns: list[Floats], dtype: DTypeLike | None, copy: bool | None) -> Array:
    if copy is False:
        raise ValueError("the array is made when asked for, so it cannot be had without a copy")
    return np.asarray(np.stack(columns, axis=-1), dtype)


class Lines(Shapes[Line]):
    """Many lines. Each field of `Line` is an array here; ``np.asarray`` gives slope, intercept."""

    __slots__ = ()
    _fields = LINE_FIELDS
    _unknowns = 2

    slope = _Derived()
    intercept = _Derived()
    angle = _Derived()
    point = _Derived()
    direction = _Derived()
    normal = _Derived()
    r_squared = _Derived()
    slope_stderr = _Derived()
    intercept_stderr = _Derived()
    angle_stderr = _Derived()
    covariance = _Derived()

    @property
    def endpoints(self) -> Floats | None:
        """From `find_lines`, each segment's two ends, of shape (k, 2, 2); None otherwise."""
        return self._rows.get("endpoints")

    def predict(self, x: ArrayLike) -> Floats:
        """Return each line's y at x, which runs along a last axis. A vertical line gives NaN."""
        values = float_values(x, "x")
        slope = np.where(np.isinf(self.slope), np.nan, self.slope)[..., None]
        with np.errstate(divide="ignore", invalid="ignore"):
            rise = self._stored("level") / self._stored("normal_y")
        y = slope * (values - self._stored("x")) + rise + self._stored("y")
        return y if values.ndim else y[..., 0]

    def residuals(self, x: ArrayLike, y: ArrayLike | None = None) -> Floats:
        """Return the residuals of points, along a last axis, from each line."""
        dx, dy = self._offsets(x, y)
        return self._stored("normal_x") * dx + self._stored("normal_y") * dy - self._stored("level")

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return _table([self.slope, self.intercept], dtype, copy)


class Circles(Shapes[Circle]):
    """Many circles. Each field of `Circle` is an array here; ``np.asarray`` gives x, y, r."""

    __slots__ = ()
    _fields = CIRCLE_FIELDS
    _unknowns = 3

    center = _Derived()
    radius = _Derived()
    center_stderr = _Derived()
    radius_stderr = _Derived()
    covariance = _Derived()

    @property
    def coverage(self) -> Floats | None:
        """The share of each circumference that was seen, if found or detected; None otherwise."""
        return self._rows.get("coverage")

    @property
    def score(self) -> Floats | None:
        """How strongly an image supports each detected circle; None otherwise."""
        return self._rows.get("score")

    def residuals(self, x: ArrayLike, y: ArrayLike | None = None) -> Floats:
        """Return the residuals of points, along a last axis, from each circle."""
        distances: Floats = np.hypot(*self._offsets(x, y))
        return distances - self._stored("level")

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return _table([*np.moveaxis(self.center, -1, 0), self.radius], dtype, copy)


def _restore(version: int, kind: type[Shapes[Any]], records: Array, *state: Any) -> Shapes[Any]:
    """Pickles name this function, so it stays where it is."""
    check_version(version)
    return kind(records.astype(RECORD, copy=False), *state)
