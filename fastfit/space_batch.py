"""Fit one shape in space to each of many groups of points, in one call."""

from typing import final

from numpy.typing import ArrayLike

from fastfit._core.results.many import Shapes
from fastfit._core.shapes.fields import Field
from fastfit._types import Floats, Labels, NanPolicy, Radius, Seed
from fastfit.batch import _run
from fastfit.space import Circle3D, Cylinder, Line3D, Plane, Sphere


@final
class Lines3D(Shapes[Line3D], single=Line3D):
    """Many lines in space. Each field of `Line3D` is an array here."""

    __slots__ = ()
    point: Field[Floats]
    direction: Field[Floats]
    point_stderr: Field[Floats]
    direction_stderr: Field[Floats]
    covariance: Field[Floats]


@final
class Planes(Shapes[Plane], single=Plane):
    """Many planes. Each field of `Plane` is an array here."""

    __slots__ = ()
    point: Field[Floats]
    normal: Field[Floats]
    point_stderr: Field[Floats]
    normal_stderr: Field[Floats]
    covariance: Field[Floats]


@final
class Circles3D(Shapes[Circle3D], single=Circle3D):
    """Many circles in space. Each field of `Circle3D` is an array here."""

    __slots__ = ()
    center: Field[Floats]
    normal: Field[Floats]
    radius: Field[Floats]
    center_stderr: Field[Floats]
    normal_stderr: Field[Floats]
    radius_stderr: Field[Floats]
    covariance: Field[Floats]


@final
class Spheres(Shapes[Sphere], single=Sphere):
    """Many spheres. Each field of `Sphere` is an array here."""

    __slots__ = ()
    center: Field[Floats]
    radius: Field[Floats]
    center_stderr: Field[Floats]
    radius_stderr: Field[Floats]
    covariance: Field[Floats]


@final
class Cylinders(Shapes[Cylinder], single=Cylinder):
    """Many cylinders. Each field of `Cylinder` is an array here."""

    __slots__ = ()
    point: Field[Floats]
    direction: Field[Floats]
    radius: Field[Floats]
    point_stderr: Field[Floats]
    direction_stderr: Field[Floats]
    radius_stderr: Field[Floats]
    covariance: Field[Floats]


def fit_planes(
    points: ArrayLike,
    *,
    groups: Labels | None = None,
    offsets: ArrayLike | None = None,
    axis: int | str | None = None,
    weights: ArrayLike | None = None,
    robust: bool = False,
    threshold: float | None = None,
    nan_policy: NanPolicy = "raise",
    seed: Seed = 0,
) -> Planes:
    """Fit a plane to each group of points, as `fit_plane` would, to within rounding.

    The points have shape (..., n, 3), or are a list of groups, or are flat with `groups` or
    `offsets`. Those and `axis` are as for `fit_lines`, and the other options as for
    `fit_plane`. A group that fixes no plane has a row of NaN and a `status` that says why.

    Examples
    --------
    >>> import fastfit as ff
    >>> points = [(0, 0, 1), (4, 0, 1), (0, 3, 1), (4, 3, 1)]
    >>> ff.fit_planes([points]).normal.round(9)
    array([[0., 0., 1.]])
    """
    options = None, robust, threshold, nan_policy, seed
    return _run(Planes, (points, None, groups, offsets, axis), None, weights, None, *options)


def fit_spheres(
    points: ArrayLike,
    *,
    groups: Labels | None = None,
    offsets: ArrayLike | None = None,
    axis: int | str | None = None,
    weights: ArrayLike | None = None,
    radius: Radius = None,
    robust: bool = False,
    threshold: float | None = None,
    nan_policy: NanPolicy = "raise",
    seed: Seed = 0,
) -> Spheres:
    """Fit a sphere to each group of points, as `fit_sphere` would, to within rounding.

    The points have shape (..., n, 3), or are a list of groups, or are flat with `groups` or
    `offsets`. Those and `axis` are as for `fit_lines`, and the other options as for
    `fit_sphere`. A group that fixes no sphere has a row of NaN and a `status` that says why.

    Examples
    --------
    >>> import fastfit as ff
    >>> points = [(2, 0, 0), (0, 2, 0), (0, 0, 2), (-2, 0, 0), (0, -2, 0)]
    >>> ff.fit_spheres([points]).radius.round(9)
    array([2.])
    """
    options = radius, robust, threshold, nan_policy, seed
    return _run(Spheres, (points, None, groups, offsets, axis), None, weights, None, *options)


def fit_cylinders(
    points: ArrayLike,
    *,
    groups: Labels | None = None,
    offsets: ArrayLike | None = None,
    axis: int | str | None = None,
    weights: ArrayLike | None = None,
    radius: Radius = None,
    direction: ArrayLike | None = None,
    robust: bool = False,
    threshold: float | None = None,
    nan_policy: NanPolicy = "raise",
    seed: Seed = 0,
) -> Cylinders:
    """Fit a cylinder to each group of points, as `fit_cylinder` would, to within rounding.

    The points have shape (..., n, 3), or are a list of groups, or are flat with `groups` or
    `offsets`. Those and `axis` are as for `fit_lines`, and the other options as for
    `fit_cylinder`. A group that fixes no cylinder has a row of NaN and a `status` that says why.

    Examples
    --------
    >>> import fastfit as ff
    >>> points = [(x, y, z) for x, y in [(5, 0), (3, 4), (0, 5), (-4, 3)] for z in (0, 2, 7)]
    >>> ff.fit_cylinders([points]).radius.round(9)
    array([5.])
    """
    options = (radius, direction), robust, threshold, nan_policy, seed
    return _run(Cylinders, (points, None, groups, offsets, axis), None, weights, None, *options)
