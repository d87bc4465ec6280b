"""Fit a polynomial to each of many series."""

from collections.abc import Iterator
from typing import Any, final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastfit._core.data.arranging import along, arrange, choose_axis
from fastfit._core.data.conversion import float_values
from fastfit._core.data.timelines import timeline_of
from fastfit._core.data.units import check_units
from fastfit._core.drivers.polynomials import fit_groups
from fastfit._core.results.rows import find_key, grouped_points, key_columns
from fastfit._core.results.stored import VERSION, check_version
from fastfit._core.shapes.polynomial.fit import count_terms
from fastfit._curves import Curves, Details, weights_of
from fastfit._types import Floats, Labels, NanPolicy, Seed
from fastfit.polynomial import PolynomialFit


@final
class PolynomialFits(Curves):
    """Many polynomials. Each field of `PolynomialFit` is an array here, with the groups first."""

    __slots__ = ("_axis", "_keys", "_status")

    def __init__(self, status: Any, keys: Any, axis: int | None, *state: Any) -> None:
        super().__init__(*state)
        self._status, self._keys = status, keys
        self._axis = axis  # along which stacked points were given; None if they were flat
        for array in (status, keys, self._rms, self._n, self._details.inliers):
            if isinstance(array, np.ndarray):
                array.flags.writeable = False

    @property
    def shape(self) -> tuple[int, ...]:
        """The leading axes of stacked input, or else (number of groups,)."""
        return tuple(self._status.shape)

    @property
    def status(self) -> NDArray[np.int8]:
        """Each row's `Status`."""
        return np.array(self._status)

    @property
    def keys(self) -> NDArray[Any] | None:
        """The sorted labels of ``groups=``; None otherwise."""
        keys: NDArray[Any] | None = self._keys
        return keys

    @property
    def inliers(self) -> NDArray[np.bool_] | None:
        """A flag for each input point, laid out as the input; None unless robust."""
        flags: NDArray[np.bool_] | None = self._details.inliers
        if flags is None or self._axis is None or not -flags.ndim <= self._axis < flags.ndim:
            return flags
        return np.moveaxis(flags, -1, self._axis)

    @property
    def threshold(self) -> Floats | None:
        """The largest residual of an inlier; None unless robust."""
        return None if self._details.threshold is None else np.array(self._details.threshold)

    def by_key(self, key: Any) -> PolynomialFit:
        """Return the fit of the group with this label; a tuple, if there were several columns."""
        fit: PolynomialFit = self[find_key(self._keys, key)]
        return fit

    def residuals(
        self,
        x: ArrayLike,
        y: ArrayLike,
        *,
        groups: Labels | None = None,
        offsets: ArrayLike | None = None,
        axis: int | str | None = None,
    ) -> Floats:
        """Return y less each polynomial's value at x, for points laid out as for the fit."""
        if groups is None and offsets is None:
            place = choose_axis(x, y, axis)
            x, y, _ = along(x, y, {}, place := -1 if place is None else place)
            return np.moveaxis(float_values(y, "y") - self.predict(x), -1, place)
        x, y, rows = grouped_points(self, x, y, groups, offsets, axis)
        if not self._status.size:
            return np.full(len(rows), np.nan)
        values = self[rows].predict(np.expand_dims(x, -1))[:, 0]
        return np.where(rows < 0, np.nan, float_values(y, "y") - values)

    def scaled(self, factor: float) -> "PolynomialFits":
        """Return the curves in another unit: both x and y times `factor`."""
        return PolynomialFits(self._status, self._keys, self._axis, *self._state_in_unit(factor))

    def to_dict(self) -> dict[str, NDArray[Any]]:
        """Return flat columns with one row for each polynomial, as for `pandas.DataFrame`."""
        columns = {name: np.ravel(values) for name, values in self._fields().items()}
        columns["status"] = self.status.ravel()
        return key_columns(self._keys, columns) | columns

    def __getitem__(self, index: Any) -> Any:
        rows, details = np.arange(self._status.size).reshape(self.shape)[index], self._details

        def chosen(values: Any, *own: int) -> Any:
            return np.broadcast_to(values, (*self.shape, *own)).reshape(-1, *own)[rows]

        terms = self.degree + 1
        series, factor = chosen(self._series, terms), chosen(details.factor, terms, terms)
        numbers = [*map(chosen, (self._low, self._high, self._rms, self._n, details.root_weight))]
        rest: tuple[Any, ...] = details.weighting, chosen(details.origin), details.kind
        if (flags := details.inliers) is not None:
            flags = None if self._axis is None else chosen(flags, flags.shape[-1])
            rest += flags, chosen(details.threshold), chosen(details.inflation)
        if np.ndim(rows) == 0:
            return PolynomialFit(
                tuple(series.tolist()), *(n.item() for n in numbers), factor, *rest
            )
        keys = None if self._keys is None else chosen(self._keys)
        return PolynomialFits(
            chosen(self._status), keys, self._axis, series, *numbers, factor, *rest
        )

    def __len__(self) -> int:
        return len(self._status)

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        state = self._series, self._low, self._high, self._rms, self._n, *self._extra_state
        return _restore, (VERSION, self._status, self._keys, self._axis, *state)

    def __repr__(self) -> str:
        failed = np.count_nonzero(self._status)
        size = (" x ".join(map(str, self.shape)) or "1") + f", {failed} failed" * bool(failed)
        return f"PolynomialFits({size}, degree={self.degree})"


def _restore(version: int, *state: Any) -> PolynomialFits:
    """Pickles name this function, so it stays where it is."""
    check_version(version)
    return PolynomialFits(*state)


def fit_polynomials(
    x: ArrayLike,
    y: ArrayLike,
    degree: int,
    *,
    groups: Labels | None = None,
    offsets: ArrayLike | None = None,
    axis: int | str | None = None,
    weights: ArrayLike | None = None,
    sigma_y: ArrayLike | None = None,
    robust: bool = False,
    threshold: float | None = None,
    nan_policy: NanPolicy = "raise",
    seed: Seed = 0,
) -> PolynomialFits:
    """Fit a polynomial to each group of points, as `fit_polynomial` would, to within rounding.

    Parameters
    ----------
    x, y, groups, offsets, axis
        As for `fit_lines`. Series that share one x are the fastest, and each may have its own gaps.
    degree, weights, sigma_y, robust, threshold, nan_policy, seed
        As for `fit_polynomial`. Weights and sigmas are laid out like the points.

    Returns
    -------
    PolynomialFits
        A group that fixes no polynomial has a row of NaN and a `status` that says why.

    Examples
    --------
    >>> import fastfit as ff
    >>> ff.fit_polynomials([0, 1, 2, 3], [[1, 6, 17, 34], [5, 7, 11, 17]], 2).coefficients.round(9)
    array([[1., 2., 3.],
           [5., 1., 1.]])
    """
    terms, place = count_terms(degree), choose_axis(x, y, axis)
    if y is None:
        raise TypeError("y must hold real numbers, not None")
    check_units(x, y, {"sigma_y": sigma_y})
    weights, weighting, unit = weights_of(weights, sigma_y)
    extras = {} if weights is None else {"weights": weights}
    x, origin, kind = timeline_of(x, y, groups, offsets, place) or (x, 0.0, "")
    found = arrange(x, y, extras, groups, offsets, place, nan_policy)
    series, summaries, factors, status, inliers = fit_groups(
        found, terms, nan_policy, robust, threshold, seed, weighting == "sigmas", unit
    )
    low, high, rms, n, root_weight, cuts, inflation = np.moveaxis(summaries, -1, 0)
    details = Details(root_weight / unit, factors, weighting, origin, kind)
    if robust:
        if (order := found.order()) is not None:
            inliers[order] = inliers.copy()
        cuts = np.where(cuts == np.finfo(float).max, np.inf, cuts) / unit
        details = details._replace(inliers=inliers, threshold=cuts, inflation=inflation)
    layout = None if found.offsets is not None else -1 if place is None else place
    return PolynomialFits(
        status, found.keys, layout, series, low, high, rms, n.astype(np.int64), *details
    )
