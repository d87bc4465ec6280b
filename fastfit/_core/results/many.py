"""Many results of one shape, with each field as an array."""

from collections.abc import Iterator
from importlib import import_module
from typing import Any, ClassVar, Generic, Self, SupportsIndex, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from fastfit._core.data.arranging import along, choose_axis
from fastfit._core.data.conversion import real_values
from fastfit._core.results.extras import Extra
from fastfit._core.results.flat import flat_columns
from fastfit._core.results.intervals import Intervals, student_quantiles
from fastfit._core.results.rows import find_key, grouped_points, key_columns
from fastfit._core.results.scaling import checked_factor, scaled_columns, scaled_extras
from fastfit._core.results.single import FLAGS, Result
from fastfit._core.results.stored import VERSION, upgrade_many
from fastfit._core.results.table import Table
from fastfit._core.shapes.descriptor import Descriptor
from fastfit._core.shapes.fields import Field

Shape = TypeVar("Shape", bound=Result)
Array = NDArray[Any]
Floats = NDArray[np.float64]

SHOWN_ROWS = 5
# Arrays by row that say where its points are, and are no part of the shape.
BOOKKEEPING = ("keys", "inliers", "span")


def _frozen(arrays: dict[str, Array | None]) -> dict[str, Array]:
    kept = {name: array.view() for name, array in arrays.items() if array is not None}
    for array in kept.values():
        array.flags.writeable = False
    return kept


class Shapes(Generic[Shape]):
    """What the sets of all shapes have in common. Only fastfit makes them.

    `rows` holds further arrays with a row for each shape: `keys`, and extras such as a `score`;
    `inliers` for stacked groups; and `span`, each ragged group's (start, stop).
    `points` holds arrays with an entry for each input point: `labels`; and for ragged groups
    `inliers`, with the `order` that sorts them into their spans. It also holds the `axis` along
    which stacked points were given, if one was chosen.
    """

    __slots__ = ("_method", "_points", "_rows", "_table")
    _descriptor: ClassVar["Descriptor[Any]"]
    _shown: ClassVar[tuple[str, ...]]
    rms: Field[Floats]
    chi2: Field[Floats]

    def __init_subclass__(cls, single: type[Result]) -> None:
        cls._descriptor, cls._shown = single._descriptor, single._shown
        for field in single._descriptor.fields:
            setattr(cls, field.name, field)
        for name, attribute in vars(single).items():
            if isinstance(attribute, Extra):
                setattr(cls, name, attribute)

    def __init__(
        self,
        table: Table,
        method: str,
        rows: dict[str, Array | None] | None = None,
        points: dict[str, Array | None] | None = None,
    ) -> None:
        self._table = table
        self._method = method
        self._rows = _frozen(rows) if rows else {}
        self._points = _frozen(points) if points else {}

    @classmethod
    def _for_dimension(cls, dimension: int) -> type[Self]:
        """Return the class for points with so many coordinates: this one, or its twin in space."""
        descriptor = cls._descriptor
        if dimension == descriptor.dimension:
            return cls
        if dimension == 3 and descriptor.twin_in_space:
            plural = descriptor.twin_in_space.replace("3D", "s3D")
            twin: type[Self] = getattr(import_module("fastfit"), plural)
            return twin
        raise ValueError(
            f"points must have shape (..., n, {descriptor.dimension}), not (..., n, {dimension})"
        )

    @classmethod
    def _of_fits(
        cls,
        fits: NDArray[np.void],
        method: str,
        rows: dict[str, Array | None] | None = None,
        points: dict[str, Array | None] | None = None,
    ) -> Self:
        """Wrap an array of the core's Fits. They keep their thresholds if `points` is given."""
        return cls(Table.of_fits(cls._descriptor, fits, bool(points)), method, rows, points)

    @property
    def method(self) -> str:
        """The name of the method that gave these results."""
        return self._method

    @property
    def shape(self) -> tuple[int, ...]:
        """The leading axes of stacked input, or else (number of shapes,)."""
        return self._table.shape

    @property
    def status(self) -> NDArray[np.int8]:
        """Each row's `Status`."""
        return np.array(self._table.column("status"))

    @property
    def n(self) -> NDArray[np.int64]:
        """The number of points used."""
        return np.array(self._table.column("n"))

    @property
    def dof(self) -> NDArray[np.int64]:
        """The degrees of freedom: points used less parameters fitted."""
        dof = self.n * self._descriptor.codimension - self._descriptor.parameters
        for flag, held in self._descriptor.held.items():
            dof = dof + held * self._flag(flag)
        return np.maximum(dof, 0)

    @property
    def keys(self) -> Array | None:
        """The sorted labels of ``groups=``; None otherwise."""
        return self._rows.get("keys")

    @property
    def labels(self) -> NDArray[np.int32] | None:
        """From `find_lines` and its kin, each point's row, or -1; None otherwise."""
        return self._points.get("labels")

    @property
    def inliers(self) -> NDArray[np.bool_] | None:
        """A flag for each input point, laid out as the input; None unless robust or found."""
        if self.labels is not None:
            return self.labels >= 0
        if "inliers" in self._rows:
            flags, axis = self._rows["inliers"], int(self._points.get("axis", -1))
            return np.moveaxis(flags, -1, axis) if -flags.ndim <= axis < flags.ndim else flags
        return self._points.get("inliers")

    @property
    def threshold(self) -> Floats | None:
        """The largest residual of an inlier; None unless robust or found."""
        thresholds = self._table.column("threshold")
        return None if thresholds is None else np.array(thresholds)

    @property
    def significant(self) -> NDArray[np.bool_] | None:
        """Whether each shape stands out from chance; None unless robust or found."""
        return None if self.threshold is None else self._flag(FLAGS["significant"])

    def by_key(self, key: Any) -> Shape:
        """Return the shape of the group with this label; a tuple, if there were several columns."""
        return self._single(find_key(self.keys, key))

    def residuals(
        self,
        x: ArrayLike,
        y: ArrayLike | None = None,
        *,
        groups: Any = None,
        offsets: ArrayLike | None = None,
        axis: int | str | None = None,
    ) -> Floats:
        """Return the residuals of points, along a last axis or the given one, from each shape.

        With `groups` or `offsets`, each point's is from its own group's shape; NaN if it has none.
        """
        if groups is None and offsets is None:
            if (axis := choose_axis(x, y, axis)) is None:
                return self._residuals(x, y)
            return np.moveaxis(self._residuals(*along(x, y, {}, axis)[:2]), -1, axis)
        x, y, rows = grouped_points(self, x, y, groups, offsets, axis)
        if not self._table.size:
            return np.full(len(rows), np.nan)
        own = type(self)(self._table_of(rows[:, None]), self._method)  # a shape for each point
        x, y = (
            (x.reshape(len(rows), 1, 1, -1), None)
            if y is None
            else (x[:, None, None], y[:, None, None])
        )
        return np.where(rows < 0, np.nan, own._residuals(x, y)[:, 0, 0])

    def _residuals(self, x: Any, y: Any) -> Floats:
        if y is None:
            coordinates = _split(*real_values(x, "x"), self._descriptor.dimension)
        elif self._descriptor.dimension == 3:
            raise ValueError("points in space come as one array of shape (..., n, 3), without y")
        else:
            coordinates = [real_values(x, "x"), real_values(y, "y")]
        masks = [mask for _, mask in coordinates if mask is not None]
        return self._table.residuals([array for array, _ in coordinates], masks)

    def confidence_interval(self, level: float = 0.95) -> Intervals:
        """Return each parameter's (low, high) along a last axis, by name."""
        dof = np.where(self._flag(FLAGS["given_sigmas"]), np.inf, self.dof)
        spans = student_quantiles(level, dof)[..., None] * [-1, 1]
        intervals = Intervals()
        for name in self._descriptor.estimates:
            values, errors = self._vectors(name), self._vectors(f"{name}_stderr")
            parts = [f"{name}_{part}" for part in getattr(type(self), name).components] or [name]
            for k, part in enumerate(parts):
                intervals[part] = values[..., k, None] + errors[..., k, None] * spans
        return intervals

    def to_dict(self) -> dict[str, Array]:
        """Return flat columns with one row for each shape, as for `pandas.DataFrame`."""
        extras = {name: array for name, array in self._rows.items() if name not in BOOKKEEPING}
        columns = flat_columns(self, extras) | {"status": self.status.ravel()}
        return key_columns(self.keys, columns) | columns

    def scaled(self, factor: float) -> Self:
        """Return the results in another unit: every point, length and error times `factor`."""
        kind, factor = self._descriptor.result, checked_factor(factor)
        has_sigmas = bool(self._flag(FLAGS["given_sigmas"]).any())
        columns = scaled_columns(kind, self._table.by_name(), factor, has_sigmas)
        extras = [scaled_extras(kind, arrays, factor) for arrays in (self._rows, self._points)]
        return type(self)(Table.of_columns(self._descriptor, columns), self._method, *extras)

    def _extra(self, name: str) -> Array | None:
        return self._rows.get(name)

    def _flag(self, flag: int) -> NDArray[np.bool_]:
        return np.asarray(self._table.column("flags") & flag != 0)

    def _vectors(self, name: str) -> Floats:
        """Return a field with a last axis, even if it is one number."""
        values: Floats = getattr(self, name)
        return values if values.ndim > len(self.shape) else values[..., None]

    def _by_row(self, array: Array) -> Array:
        return array.reshape(self._table.size, *array.shape[len(self.shape) :])

    def _single(self, row: int) -> Shape:
        rows = {name: self._by_row(array)[row] for name, array in self._rows.items()}
        inliers = rows.get("inliers")
        if self.labels is not None:
            inliers = self.labels == row
        elif "span" in rows:
            members = slice(*rows["span"])
            order = self._points.get("order")
            inliers = self._points["inliers"][members if order is None else order[members]]
        extras = {
            name: value.item() if isinstance(value, np.generic) else value
            for name, value in rows.items()
            if name not in BOOKKEEPING
        }
        single: Shape = self._table.single(row, self._method, inliers, extras or None)
        return single

    def _table_of(self, chosen: Array) -> Table:
        columns = {name: self._by_row(a)[chosen] for name, a in self._table.by_name().items()}
        return Table.of_columns(self._descriptor, columns)

    def _subset(self, chosen: Array) -> Self:
        rows: dict[str, Array | None] = {
            name: self._by_row(array)[chosen] for name, array in self._rows.items()
        }
        points: dict[str, Array | None] = {**self._points}
        if self.labels is not None:
            renumbered = np.full(len(self) + 1, -1, np.int32)
            renumbered[chosen.ravel()] = np.arange(chosen.size)
            points["labels"] = renumbered[self.labels]
        return type(self)(self._table_of(chosen), self._method, rows, points)

    @overload
    def __getitem__(self, index: int) -> Shape: ...
    @overload
    def __getitem__(self, index: slice | Array | list[SupportsIndex]) -> Self: ...
    @overload
    def __getitem__(self, index: tuple[Any, ...]) -> Shape | Self: ...
    def __getitem__(self, index: Any) -> Shape | Self:
        if isinstance(index, str):
            raise TypeError(
                f"fields are attributes: use .{index} or .to_dict(); a group is .by_key()"
            )
        if type(self._table.column("status")[index]) is np.ndarray:
            return self._subset(np.arange(self._table.size).reshape(self.shape)[index])
        return self._single(_row_number(index, self.shape))

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("one group with no leading axis has no length; index it with ()")
        return self.shape[0]

    def __iter__(self) -> Iterator[Shape]:
        return (self[index] for index in range(len(self)))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("the array is made when asked for, so it cannot be had without a copy")
        return np.asarray(np.concatenate([*map(self._vectors, self._shown)], axis=-1), dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        state: tuple[Any, ...] = self._table.by_name(), self._method, self._rows, self._points
        return restore_many, (VERSION, type(self), *state)

    def __repr__(self) -> str:
        failed = np.count_nonzero(self.status)
        size = " x ".join(map(str, self.shape)) or "1"
        note = f", {failed} failed" if failed else ""
        lines = [f"{type(self).__name__}({size}{note}, method={self._method!r})"]
        for row in range(min(self._table.size, SHOWN_ROWS)):
            one = self._table.single(row, self._method, None, None)
            place = ", ".join(map(str, np.unravel_index(row, self.shape or 1)))
            key = place if self.keys is None else self.keys.flat[row]
            lines.append(f"  {key}: {one._describe()}, rms={one.rms:.3g}, n={one.n}")
        if self._table.size > SHOWN_ROWS:
            lines.append(f"  and {self._table.size - SHOWN_ROWS:,} more")
        return "\n".join(lines)


def _row_number(index: Any, shape: tuple[int, ...]) -> int:
    row = 0
    for place, size in zip(index if isinstance(index, tuple) else [index], shape, strict=True):
        row = row * size + range(size)[place]
    return row


def _split(points: Array, mask: Any, dimension: int) -> list[tuple[Array, Any]]:
    """Return each coordinate of an array of points, with its mask."""
    if points.shape[-1:] != (dimension,):
        raise ValueError(
            f"without y, points must have shape (..., {dimension}), not {points.shape}"
        )
    where = (slice(None), 0) if points.shape[1:] == (1, dimension) else (...,)
    indices = [(*where, axis) for axis in range(dimension)]
    return [(points[index], None if mask is None else mask[index]) for index in indices]


def restore_many(version: int, *state: Any) -> Any:
    """Make a set of shapes from what a pickle holds. Pickles name this function."""
    kind, columns, *rest = upgrade_many(version, *state)
    return kind(Table.of_columns(kind._descriptor, columns), *rest)
