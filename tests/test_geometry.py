"""Corners, angles and changes of unit."""

import pickle

import forms
import numpy as np
import pytest

import fastfit as ff


def oval(rng):
    return forms.ring(rng, 60) * [40, 30] + [7, -3]


def edge(rng):
    x = rng.uniform(5, 30, 60)
    return np.c_[x, 0.5 * x + 2 + rng.normal(0, 0.1, 60)]


def barrel(rng):
    return np.c_[forms.ring(rng, 60) * 9, rng.uniform(-2, 2, 60)] @ TURN + 7


def beam(rng):
    return rng.normal(size=(60, 3)) * [9, 1, 0.1] @ TURN + 7


TURN = np.array([[2, -1, 2], [2, 2, -1], [-1, 2, 2]]) / 3
SIGMAS = np.linspace(0.05, 0.2, 60)
# The points, the fit, its options, and the options that are lengths.
FITS = [
    (edge, "line", {}, {}),
    (edge, "line", {"method": "ols"}, {}),
    (edge, "line", {"method": "zone"}, {}),
    (edge, "line", {"weights": SIGMAS}, {"through": np.array([0, 2])}),
    (edge, "line", {"robust": True}, {"threshold": 0.25}),
    (edge, "line", {}, {"sigma_y": SIGMAS}),
    (edge, "line", {}, {"sigma_x": SIGMAS, "sigma_y": 0.1}),
    (edge, "line", {"robust": True, "threshold": 2}, {"sigma_x": 0.1, "sigma_y": 0.1}),
    (oval, "circle", {}, {}),
    (oval, "circle", {}, {"radius": 35}),
    (oval, "circle", {"method": "enclosing"}, {}),
    (oval, "ellipse", {}, {}),
    *[(beam, shape, {}, {}) for shape in ("line", "plane")],
    *[(barrel, shape, {}, {}) for shape in ("circle", "sphere", "cylinder")],
]


def assert_alike(result, expected):
    found, wanted = result.to_dict(), expected.to_dict()
    assert list(found) == list(wanted)
    for name, values in wanted.items():
        np.testing.assert_allclose(found[name], values, rtol=1e-6, err_msg=name)
    if hasattr(expected, "covariance"):
        np.testing.assert_allclose(result.covariance, expected.covariance, rtol=1e-5)
    np.testing.assert_array_equal(result.inliers, expected.inliers)


@pytest.mark.parametrize("factor", [0.0254, 3e120])
@pytest.mark.parametrize("plural", ["", "s"])
@pytest.mark.parametrize(("make", "shape", "options", "lengths"), FITS)
def test_scaling_a_result_is_fitting_scaled_points(
    rng, make, shape, options, lengths, plural, factor
):
    fit = getattr(ff, f"fit_{shape}{plural}")
    points = np.array([make(rng) for _ in range(20)]) if plural else make(rng)
    result = fit(points, **options, **lengths).scaled(factor)
    expected = fit(points * factor, **options, **{k: v * factor for k, v in lengths.items()})
    assert_alike(result, expected)
    assert_alike(pickle.loads(pickle.dumps(result)), expected)


def test_scaling_series_on_one_x(rng):
    x, y = np.arange(6.0), rng.normal(size=(700, 6))
    assert_alike(ff.fit_lines(x, y).scaled(3), ff.fit_lines(3 * x, 3 * y))


def test_only_the_extras_that_are_lengths_scale(rng):
    lines, circles = ff.find_lines(edge(rng)), ff.find_circles(forms.ring(rng, 200))
    np.testing.assert_array_equal(lines.scaled(3).endpoints, 3 * lines.endpoints)
    np.testing.assert_array_equal(lines[0].scaled(3).endpoints, 3 * lines.endpoints[0])
    np.testing.assert_array_equal(lines.scaled(3).labels, lines.labels)
    assert circles[0].scaled(3).coverage == circles.scaled(3).coverage[0] == circles.coverage[0]
    assert circles[0].scaled(1) == circles[0]
    assert len(circles[:0].scaled(3)) == 0


def test_scaling_a_polynomial(rng):
    x, y = edge(rng).T
    scaled, expected = ff.fit_polynomial(x, y, 2).scaled(3), ff.fit_polynomial(3 * x, 3 * y, 2)
    np.testing.assert_allclose(scaled.coefficients, expected.coefficients)
    assert scaled.rms == pytest.approx(expected.rms)


@pytest.mark.parametrize("factor", [0, -1, np.nan, np.inf, 1e308, "2", (1, 2), np.ones(2)])
def test_a_bad_factor_is_refused(rng, factor):
    for result in ff.fit_circle(oval(rng)), ff.fit_circles(oval(rng)[None]):
        with pytest.raises((ValueError, TypeError), match="factor"):
            result.scaled(factor)


def spokes(corner, angles):
    return corner + np.stack([np.cos(angles), np.sin(angles)], -1)[..., None, :] * [[1], [2], [5]]


def test_a_corner_and_its_angle():
    upright, sloping = ff.fit_line([(2, 0), (2, 5)]), ff.fit_line([0, 1], [1, 2])
    np.testing.assert_allclose(upright.intersection(sloping), [2, 3])
    assert sloping.angle_to(upright) == pytest.approx(np.pi / 4)
    assert upright.angle_to(sloping) == pytest.approx(-np.pi / 4)
    level = ff.fit_line([0, 1], [1, 1])
    assert upright.angle_to(level) == level.angle_to(upright) == np.pi / 2


def test_arrays_of_lines_broadcast(rng):
    angles = rng.uniform(-4, 4, 6)
    lines = ff.fit_lines(spokes([3, -2], angles))
    corners, turns = lines[:, None].intersection(lines), lines[:, None].angle_to(lines)
    assert np.isnan(corners[np.eye(6, dtype=bool)]).all()
    np.testing.assert_allclose(corners[~np.eye(6, dtype=bool)], [[3, -2]] * 30)
    np.testing.assert_allclose(turns, np.arctan(np.tan(angles - angles[:, None])), atol=1e-12)
    np.testing.assert_array_equal(lines[2].intersection(lines), corners[2])
    np.testing.assert_array_equal(lines.angle_to(lines[2]), turns[:, 2])
    with pytest.raises(ValueError, match="do not broadcast"):
        lines.intersection(lines[:4])
    with pytest.raises(TypeError, match="Line or Lines"):
        lines.angle_to(ff.fit_circle(oval(rng)))


def test_parallel_lines_do_not_meet():
    x = np.arange(10.0)
    with pytest.raises(ff.DegenerateError, match="parallel"):
        ff.fit_line(x, 0.3 * x).intersection(ff.fit_line(x, 0.3 * x + 1, method="orthogonal"))


def test_trends_in_unlike_units_meet():
    x = 1e18 + np.arange(10.0) * 1e17
    rising, flat = ff.fit_line(x, x * 1e-20), ff.fit_line(x, np.full(10, 0.03))
    np.testing.assert_allclose(rising.intersection(flat), [3e18, 0.03])
