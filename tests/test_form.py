"""Minimum zones, and enclosing and inscribed circles."""

import pickle

import forms
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

import fastfit as ff

FITS = {
    "line": (ff.fit_line, ff.fit_lines, "zone"),
    **{name: (ff.fit_circle, ff.fit_circles, name) for name in ("zone", "enclosing", "inscribed")},
}
CLOUDS = {
    "ring": lambda rng, n: forms.ring(rng, n),
    "thick ring": lambda rng, n: forms.ring(rng, n, 0.5),
    "arc": lambda rng, n: forms.ring(rng, n, 0.02, rng.uniform(0.3, 5)),
    "blob": lambda rng, n: rng.normal(size=(n, 2)),
    "strip": lambda rng, n: rng.normal(size=(n, 2)) * [1, 0.03],
    "grid": lambda rng, n: np.r_[rng.integers(0, 5, (n, 2)), [(0, 0), (1, 0), (0, 1)]] * 1.0,
}
every_fit = pytest.mark.parametrize(("fit", "fit_many", "method"), FITS.values(), ids=FITS)


def check_against_every_candidate(points):
    close = {"rel": 1e-9, "abs": 1e-9}
    strip, zone = forms.strip_width(points), forms.zone_width(points)
    assert ff.fit_line(points, method="zone").form_error == pytest.approx(strip, **close)
    enclosing = ff.fit_circle(points, method="enclosing")
    assert enclosing.radius == pytest.approx(forms.enclosing_radius(points), **close)
    try:
        assert ff.fit_circle(points, method="zone").form_error == pytest.approx(zone, **close)
    except ff.DegenerateError:
        assert strip <= zone + 1e-9
    inside, on_hull = forms.empty_radii(points)
    try:
        radius = ff.fit_circle(points, method="inscribed").radius
    except ff.DegenerateError:
        assert on_hull >= inside - 1e-9
    else:
        assert radius == pytest.approx(max(inside, on_hull), **close)


@pytest.mark.parametrize("cloud", CLOUDS)
def test_the_optimum_is_global(rng, cloud):
    for n in rng.integers(3, 15, 60):
        check_against_every_candidate(CLOUDS[cloud](rng, n))


@given(st.lists(st.tuples(st.integers(-6, 6), st.integers(-6, 6)), max_size=9))
def test_ties_on_a_grid(points):
    check_against_every_candidate(np.array([*points, (0, 0), (2, 0), (1, 3)], float))


@pytest.mark.parametrize(
    ("name", "zone", "enclosing", "inscribed"),
    [
        ("set24", 0.0382309439816, 30.04884186, 30.01169517),
        ("set39", 0.00853746435, 1.004422335, 0.9960304674),
        ("set100", 0.957419945646, 1.964109438, 1.014288781),
    ],
)
def test_published_profiles(data, name, zone, enclosing, inscribed):
    points = np.loadtxt(data / "points" / "roundness" / f"{name}.csv", delimiter=",", skiprows=1)
    assert ff.fit_circle(points, method="zone").form_error == pytest.approx(zone, rel=1e-9)
    assert ff.fit_circle(points, method="enclosing").radius == pytest.approx(enclosing, rel=1e-9)
    assert ff.fit_circle(points, method="inscribed").radius == pytest.approx(inscribed, rel=1e-9)


@every_fit
@pytest.mark.parametrize("n", [9, 1025, 150_000])
def test_the_statistics_are_those_of_the_residuals(rng, fit, fit_many, method, n):
    points = np.r_[forms.ring(rng, n), [(1, 0), (-0.6, 0.8), (-0.6, -0.8)]] * [30, 29] + 7
    result = fit(points, method=method)
    residuals = result.residuals(points)
    share = {"zone": 0.5, "enclosing": 1, "inscribed": 0}[method]
    assert result.form_error == pytest.approx(np.ptp(residuals), rel=1e-11)
    assert residuals.min() == pytest.approx(-share * result.form_error, abs=1e-12)
    assert result.rms == pytest.approx(np.sqrt(np.mean(residuals**2)), rel=1e-11)
    assert (result.n, result.method) == (n + 3, method)
    assert result.to_dict()["form_error"] == result.form_error
    assert np.isnan(
        [*result.covariance.flat, *np.ravel([*result.confidence_interval().values()])]
    ).all()
    assert pickle.loads(pickle.dumps(result)).form_error == result.form_error


@pytest.mark.parametrize("noise", [0, 1e-14, 1e-11, 1e-8, 1e-5])
@pytest.mark.parametrize("n", [4, 360, 5000])
def test_nearly_perfect_polygons(rng, noise, n):
    angle = np.arange(n) * 2 * np.pi / n
    for _ in range(10):
        points = np.c_[np.cos(angle), np.sin(angle)] * (1 + noise * rng.uniform(-1, 1, (n, 1)))
        for method in ("zone", "enclosing", "inscribed"):
            circle = ff.fit_circle(points, method=method)
            assert abs(circle.radius - 1) <= 2 * noise + 1e-14


def test_a_round_outline_has_the_width_of_its_hull(rng):
    points = forms.ring(rng, 2000, 0)
    widths = np.ptp(points @ ConvexHull(points).equations[:, :2].T, axis=0)
    assert ff.fit_line(points, method="zone").form_error == pytest.approx(widths.min(), rel=1e-13)


@every_fit
@pytest.mark.parametrize(("scale", "shift"), [(1e-300, 0), (1e-150, 0), (1e300, 0), (1, 2**40)])
def test_the_answer_moves_with_the_points(rng, fit, fit_many, method, scale, shift):
    points = np.round(1000 * forms.ring(rng, 50))
    plain, moved = fit(points, method=method), fit(points * scale + shift, method=method)
    assert moved.form_error / scale == pytest.approx(plain.form_error, rel=1e-11)
    assert moved.rms / scale == pytest.approx(plain.rms, rel=1e-11)
    residuals = moved.residuals(points * scale + shift) / scale
    np.testing.assert_allclose(residuals, plain.residuals(points), atol=1e-9 + 1e-15 * shift)


@every_fit
def test_a_batch_gives_the_single_fits(rng, fit, fit_many, method):
    stack = np.array([forms.ring(rng, 40) for _ in range(50)], np.float32)
    stack[3], stack[5, 2] = np.nan, np.nan
    many = fit_many(stack, method=method, nan_policy="omit")
    assert many.status[3] == ff.Status.TOO_FEW_POINTS
    assert np.isnan(many.form_error[3])
    for row in np.delete(np.arange(50), 3).tolist():
        single = fit(stack[row][np.isfinite(stack[row, :, 0])], method=method)
        assert many[row] == single
        assert many.form_error[row] == many[row].form_error == single.form_error
    np.testing.assert_array_equal(many[4:].form_error, many.to_dict()["form_error"][4:])
    labels = np.tile(np.arange(44), 40)
    mixed = fit_many(stack[6:].transpose(1, 0, 2).reshape(-1, 2), groups=labels, method=method)
    np.testing.assert_array_equal(mixed.form_error, many.form_error[6:])


@pytest.mark.parametrize("method", ["zone", "enclosing", "inscribed"])
def test_three_points_that_surround_their_center(method):
    circle = ff.fit_circle([(5, 0), (-3, 4), (-3, -4)], method=method)
    np.testing.assert_allclose([*circle.center, circle.radius], [0, 0, 5], atol=1e-14)


def test_other_fits_have_no_form_error(rng):
    points = forms.ring(rng, 20)
    for result in ff.fit_line(points), ff.fit_circle(points), ff.fit_circles(points[None]):
        assert result.form_error is None
        assert "form_error" not in result.to_dict()


@pytest.mark.parametrize("noise", [0, 0.001, 0.05])
@pytest.mark.parametrize("n", [30, 20_000])
def test_an_arc_has_no_inscribed_circle(rng, noise, n):
    for degrees in 20, 90, 170:
        with pytest.raises(ff.DegenerateError, match="no inscribed circle"):
            ff.fit_circle(forms.ring(rng, n, noise, np.radians(degrees)), method="inscribed")
    open_ring = forms.ring(rng, n, noise, np.radians(280))
    assert ff.fit_circle(open_ring, method="inscribed").radius == pytest.approx(1, abs=noise + 1e-9)


def test_degenerate_points():
    assert ff.fit_circle([(2, 3)] * 4, method="enclosing").radius == 0
    np.testing.assert_array_equal(ff.fit_circle([(2, 3)], method="enclosing").center, [2, 3])
    assert ff.fit_circle([(0, 0), (3, 4), (6, 8)], method="enclosing").radius == 5
    upright = ff.fit_line([(2, 0), (2, 5), (2, 1)], method="zone")
    assert (upright.form_error, upright.angle, *upright.point) == (0, np.pi / 2, 2, 2)
    for method in "zone", "inscribed":
        with pytest.raises(ff.DegenerateError, match="collinear"):
            ff.fit_circle(np.arange(9) * 0.1, np.arange(9) * 0.3, method=method)
    with pytest.raises(ff.DegenerateError, match="straight line"):
        ff.fit_circle(np.arange(20), np.arange(20) % 2, method="zone")
    with pytest.raises(ff.DegenerateError, match="no clear hole"):
        ff.fit_circle(np.indices((40, 40)).reshape(2, -1).T, method="inscribed")
    spokes = np.exp(2j * np.pi * np.arange(1000) / 1000)
    with pytest.raises(ff.DegenerateError, match="no clear hole"):
        ff.fit_circle([0, *spokes.real], [0, *spokes.imag], method="zone")
    for fit in ff.fit_line, ff.fit_circle:
        with pytest.raises(ff.DegenerateError, match="identical"):
            fit([(1, 2)] * 5, method="zone")


@every_fit
def test_what_the_methods_cannot_do_is_refused(rng, fit, fit_many, method):
    points = forms.ring(rng, 20)
    own = [{"radius": 1}] if fit is ff.fit_circle else [{"through": (0, 0)}, {"sigma_y": 1}]
    for options in [{"weights": np.ones(20)}, {"robust": True}, *own]:
        for call in fit, fit_many:
            with pytest.raises(ValueError, match=method):
                call(points, method=method, **options)
    moments = ff.Moments().update(points)
    with pytest.raises(ValueError, match="Moments does not keep"):
        (moments.circle if fit is ff.fit_circle else moments.line)(method)
    with pytest.raises(ValueError, match="cannot be trimmed"):
        ff.trim_line(points, method=method)
    with pytest.raises(ValueError, match="NaN at index 20"):
        fit(np.r_[points, [(np.nan, 0)]], method=method)
    with pytest.raises(ff.DegenerateError, match="empty"):
        fit(points[:0], method=method)


@every_fit
def test_dask_refuses(rng, fit, fit_many, method):
    lazy = pytest.importorskip("fastfit.dask", exc_type=ImportError)
    with pytest.raises(ValueError, match="in memory"):
        getattr(lazy, fit.__name__)(forms.ring(rng, 20), method=method)
