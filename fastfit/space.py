"""Fit one shape to points in space."""

from numpy.typing import ArrayLike

from fastfit._core.drivers.single import fit
from fastfit._core.results.single import Result, result_of
from fastfit._core.shapes.circle3d.descriptor import CIRCLE3D
from fastfit._core.shapes.cylinder.descriptor import CYLINDER
from fastfit._core.shapes.fields import Field
from fastfit._core.shapes.line3d.descriptor import LINE3D
from fastfit._core.shapes.plane.descriptor import PLANE
from fastfit._core.shapes.sphere.descriptor import SPHERE
from fastfit._types import Floats, NanPolicy, Radius, Seed


@result_of(LINE3D)
class Line3D(Result):
    """A fitted line in space."""

    __slots__ = ()
    _shown = ("point", "direction")
    point: Field[Floats]
    direction: Field[Floats]
    rms: Field[float]
    chi2: Field[float]
    point_stderr: Field[Floats]
    direction_stderr: Field[Floats]
    covariance: Field[Floats]


@result_of(PLANE)
class Plane(Result):
    """A fitted plane."""

    __slots__ = ()
    _shown = ("point", "normal")
    point: Field[Floats]
    normal: Field[Floats]
    rms: Field[float]
    chi2: Field[float]
    point_stderr: Field[Floats]
    normal_stderr: Field[Floats]
    covariance: Field[Floats]


@result_of(CIRCLE3D)
class Circle3D(Result):
    """A fitted circle in space."""

    __slots__ = ()
    _shown = ("center", "normal", "radius")
    center: Field[Floats]
    normal: Field[Floats]
    radius: Field[float]
    rms: Field[float]
    chi2: Field[float]
    center_stderr: Field[Floats]
    normal_stderr: Field[Floats]
    radius_stderr: Field[float]
    covariance: Field[Floats]


@result_of(SPHERE)
class Sphere(Result):
    """A fitted sphere."""

    __slots__ = ()
    _shown = ("center", "radius")
    center: Field[Floats]
    radius: Field[float]
    rms: Field[float]
    chi2: Field[float]
    center_stderr: Field[Floats]
    radius_stderr: Field[float]
    covariance: Field[Floats]


@result_of(CYLINDER)
class Cylinder(Result):
    """A fitted cylinder."""

    __slots__ = ()
    _shown = ("point", "direction", "radius")
    point: Field[Floats]
    direction: Field[Floats]
    radius: Field[float]
    rms: Field[float]
    chi2: Field[float]
    point_stderr: Field[Floats]
    direction_stderr: Field[Floats]
    radius_stderr: Field[float]
    covariance: Field[Floats]


def fit_plane(
    points: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    robust: bool = False,
    threshold: float | None = None,
    nan_policy: NanPolicy = "raise",
    seed: Seed = 0,
) -> Plane:
    """Fit the plane of least squared distance to the points.

    Parameters
    ----------
    points : array_like
        Of shape (n, 3). Masked points are left out.
    weights : array_like, optional
        Multiply the squared distances: 1 / variance. A zero leaves a point out.
    robust : bool
        Find the plane among outliers, and flag the `inliers`.
    threshold : float, optional
        With `robust`, the largest distance of an inlier. By default it is chosen from the data.
    nan_policy : {"raise", "omit"}
    seed : int or numpy.random.Generator

    Raises
    ------
    DegenerateError
        If the points fix no plane: fewer than three, or collinear.

    Examples
    --------
    >>> import fastfit as ff
    >>> points = [(0, 0, 1), (4, 0, 1), (0, 3, 1), (4, 3, 1)]
    >>> ff.fit_plane(points).normal
    array([0., 0., 1.])
    """
    return fit(PLANE, points, None, None, weights, None, None, robust, threshold, nan_policy, seed)


def fit_sphere(
    points: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    radius: Radius = None,
    robust: bool = False,
    threshold: float | None = None,
    nan_policy: NanPolicy = "raise",
    seed: Seed = 0,
) -> Sphere:
    """Fit the sphere of least squared distance to the points.

    Parameters
    ----------
    points : array_like
        Of shape (n, 3). Masked points are left out.
    weights : array_like, optional
        Multiply the squared distances: 1 / variance. A zero leaves a point out.
    radius : float or (low, high), optional
        A known radius, or bounds on it, either of which may be None.
    robust : bool
        Find the sphere among outliers, and flag the `inliers`.
    threshold : float, optional
        With `robust`, the largest distance of an inlier. By default it is chosen from the data.
    nan_policy : {"raise", "omit"}
    seed : int or numpy.random.Generator

    Raises
    ------
    DegenerateError
        If the points fix no sphere: fewer than four, or coplanar.

    Examples
    --------
    >>> import fastfit as ff
    >>> points = [(2, 0, 0), (0, 2, 0), (0, 0, 2), (-2, 0, 0), (0, -2, 0)]
    >>> round(ff.fit_sphere(points).radius, 9)
    2.0
    """
    return fit(
        SPHERE, points, None, None, weights, None, radius, robust, threshold, nan_policy, seed
    )


def fit_cylinder(
    points: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    radius: Radius = None,
    direction: ArrayLike | None = None,
    robust: bool = False,
    threshold: float | None = None,
    nan_policy: NanPolicy = "raise",
    seed: Seed = 0,
) -> Cylinder:
    """Fit the cylinder of least squared distance to the points.

    Parameters
    ----------
    points : array_like
        Of shape (n, 3). Masked points are left out.
    weights : array_like, optional
        Multiply the squared distances: 1 / variance. A zero leaves a point out.
    radius : float or (low, high), optional
        A known radius, or bounds on it, either of which may be None.
    direction : (x, y, z), optional
        The axis's direction, if it is known, as for an upright stem.
    robust : bool
        Find the cylinder among outliers, and flag the `inliers`.
    threshold : float, optional
        With `robust`, the largest distance of an inlier. By default it is chosen from the data.
    nan_policy : {"raise", "omit"}
    seed : int or numpy.random.Generator

    Raises
    ------
    DegenerateError
        If the points fix no cylinder: fewer than six, or coplanar. With a `direction`, three
        points of a slice are enough.

    Examples
    --------
    >>> import fastfit as ff
    >>> points = [(x, y, z) for x, y in [(5, 0), (3, 4), (0, 5), (-4, 3)] for z in (0, 2, 7)]
    >>> round(ff.fit_cylinder(points).radius, 9)
    5.0
    """
    return fit(
        CYLINDER,
        points,
        None,
        None,
        weights,
        None,
        (radius, direction),
        robust,
        threshold,
        nan_policy,
        seed,
    )
