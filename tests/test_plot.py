"""What plot puts on the axes."""

import io
import subprocess
import sys

import clouds
import numpy as np
import ovals
import pandas as pd
import pytest
import solids
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from pytest import approx

import fastfit as ff


def drawn(result, *points, **options):
    """Return the axes, the marked points by (marker, colour), and the outlines."""
    ax = ff.plot(result, *points, **options, ax=Figure().add_subplot())
    ax.figure.savefig(io.BytesIO(), format="raw", dpi=30)
    marks = {(line.get_marker(), to_hex(line.get_color())): line.get_xydata() for line in ax.lines}
    return ax, marks, [path.vertices for path in ax.collections[0].get_paths()]


def as_set(points):
    return set(map(tuple, np.asarray(points).tolist()))


def assert_marks(marks, outliers, *shapes):
    crosses = [as_set(points) for (marker, _), points in marks.items() if marker == "x"]
    assert crosses == [as_set(outliers)] * bool(len(outliers))
    dots = [as_set(points) for (marker, _), points in marks.items() if marker == "o"]
    assert dots == list(map(as_set, shapes))


@pytest.mark.parametrize(
    ("fit", "scene"), [(ff.fit_line, clouds.line_scene), (ff.fit_circle, clouds.circle_scene)]
)
def test_one_shape_among_outliers(rng, fit, scene):
    points = scene(rng, 200, 0.3)[0]
    shape = fit(points, robust=True)
    for given in ([points], points.T, [points[:, None]], [points.tolist()]):
        _, marks, (outline,) = drawn(shape, *given)
        assert_marks(marks, points[~shape.inliers], points[shape.inliers])
        assert shape.residuals(outline) == approx(0, abs=1e-9)
        assert np.ptp(outline, axis=0) == approx(np.ptp(points[shape.inliers], axis=0), abs=9)


def test_vertical_line_with_and_without_points():
    line = ff.fit_line([2, 2, 2], [0, 1, 10], method="orthogonal")
    assert drawn(line, [2, 2, 2], [0, 1, 10])[2][0] == approx(np.array([[2, -0.3], [2, 10.3]]))
    ax, _, (outline,) = drawn(line)
    assert outline[:, 0].tolist() == [2, 2]
    assert ax.get_ylim()[0] < outline[0, 1] < outline[1, 1] < ax.get_ylim()[1]


def test_regression_and_polynomial_span_the_points():
    x, y = 1.7e9 + np.arange(9.0), 1e-9 * np.arange(9.0) ** 2
    for fit in (ff.fit_line(x, y, method="ols"), ff.fit_polynomial(x, y, 2)):
        (outline,) = drawn(fit, x, y)[2]
        assert outline[:, 1] == approx(fit.predict(outline[:, 0]), abs=1e-14)
        assert outline[[0, -1], 0] == approx(x[[0, -1]], abs=0.3)


def test_a_flat_arc_does_not_dwarf_its_points():
    points = clouds.arc(0, 0, 1e4, np.linspace(40, 40.1, 9))
    ax = drawn(ff.fit_circle(points), points)[0]
    assert np.ptp(ax.get_ylim()) < 30


def test_found_shapes_by_label(rng):
    points = np.vstack([clouds.line_scene(rng, 100, 0.1)[0] for _ in range(2)])
    lines = ff.find_lines(points)
    _, marks, outlines = drawn(lines, points)
    assert_marks(marks, *(points[lines.labels == row] for row in range(-1, len(lines))))
    assert np.array_equal(outlines, lines.endpoints)
    assert drawn(lines[:0], points)[2] == []


def test_groups_in_every_layout(rng):
    stack = np.array([clouds.circle_scene(rng, 40, 0.2)[0] for _ in range(3)])
    inliers = ff.fit_circles(stack, robust=True).inliers
    flat, order = stack.reshape(-1, 2), np.arange(120).reshape(3, 40).T.ravel()
    names = np.repeat(["$5 or $^", "_ash", "oak"], 40)
    for points, layout in [
        (stack, {}),
        (list(stack), {}),
        (flat, {"offsets": [0, 40, 80, 120]}),
        (flat[order], {"groups": names[order]}),
    ]:
        circles = ff.fit_circles(points, robust=True, **layout)
        ax, marks, outlines = drawn(circles, points, **layout)
        assert_marks(marks, stack[~inliers], *map(np.compress, inliers, stack, [0] * 3))
        assert circles.residuals(np.array(outlines)) == approx(0, abs=1e-9)
    assert [text.get_text() for text in ax.get_legend().get_texts()][1:] == list(circles.keys)


def test_failed_groups_and_missing_points():
    x, y = np.ma.masked_equal([0, 1, 2, 9, 5], 9), [0, 1, np.nan, 3, 5]
    lines = ff.fit_lines(x, y, offsets=[0, 4, 5], nan_policy="omit")
    assert_marks(drawn(lines, x, y, offsets=[0, 4, 5])[1], [], [(0, 0), (1, 1)], [(5, 5)])


@pytest.mark.parametrize("channels", [(), (3,), (4,)])
@pytest.mark.parametrize("dtype", [bool, np.uint16, float])
def test_circles_over_their_image(rng, channels, dtype):
    image = rng.integers(0, 5000, (30, 40, *channels)).astype(dtype)
    ax = drawn(ff.circle_through((0, 0), (60, 0), (0, 80)), image=image)[0]
    assert ax.axis() == (-0.5, 39.5, 29.5, -0.5)
    assert not channels or ax.images[0].get_array().max() <= 1


def test_a_million_points_make_a_small_vector_file(rng):
    points = clouds.circle_scene(rng, 10**6)[0]
    ax, picture = ff.plot(ff.fit_circle(points), points, ax=Figure().add_subplot()), io.BytesIO()
    ax.figure.savefig(picture, format="svg")
    assert len(ax.lines[0].get_xdata()) == 10**6
    assert picture.tell() < 200_000


def test_shared_axes():
    ax = Figure().subplots(2, 2, sharex=True, sharey=True)[0, 0]
    ff.plot(ff.circle_through((0, 0), (6, 0), (0, 8)), ax=ax).figure.savefig(io.BytesIO())
    assert ax.get_aspect() == 1


def test_bad_arguments():
    line = ff.fit_line([0, 1, 2, 3], [0, 1, 2, 3], robust=True)
    with pytest.raises(TypeError, match="result first"):
        drawn([0, 1], [0, 1])
    with pytest.raises(ValueError, match="of 4 points, but 2"):
        drawn(line, [0, 1], [0, 1])
    with pytest.raises(ValueError, match="image must have shape"):
        drawn(line, image=np.zeros(5))


@pytest.mark.parametrize(
    ("extra", "code"), [("plot", "ff.plot(0)"), ("dask", "import fastfit.dask")]
)
def test_a_missing_extra_says_how_to_install_it(tmp_path, extra, code):
    hide = "import sys; sys.modules.update(matplotlib=None, dask=None)"
    command = [sys.executable, "-c", f"{hide}; import fastfit as ff; {code}"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert f'pip install ".[{extra}]"' in done.stderr


@pytest.mark.parametrize("twin", ["twinx", "twiny"])
def test_circle_on_twinned_axes(tmp_path, twin):
    host = Figure().add_subplot()
    for ax in (getattr(host, twin)(), host):
        assert ff.plot(ff.circle_through((0, 0), (1, 0), (0, 1)), ax=ax).collections
    host.figure.savefig(tmp_path / "twin.png")


def test_ellipses_are_drawn_where_they_lie(rng):
    contours = [ovals.noisy(rng, (30 * k, 0, 10, 4, k), 40, 0.05) for k in range(3)]
    for result, points in (
        (ff.fit_ellipses(contours), contours),
        (ff.fit_ellipse(contours[0]), contours[0]),
    ):
        ax = ff.plot(result, points, ax=Figure().add_subplot())
        assert ax.get_aspect() == 1
        for contour, rim in zip(contours, ax.collections[0].get_segments(), strict=False):
            assert ff.fit_ellipse(contour).residuals(rim) == approx(0, abs=1e-9)


def test_dates_bands_and_names():
    days = pd.Series(pd.date_range("2024-01-01", periods=8), name="day")
    level = pd.Series([0, 1.2, 2, np.nan, 4.1, 30, 5.8, 7], name="level $ $")
    for fit in (
        ff.fit_line(days, level, nan_policy="omit", robust=True),
        ff.fit_polynomial(days, level, 1, nan_policy="omit", robust=True),
    ):
        ax = ff.plot(fit, days, level, ax=Figure().add_subplot())
        legend = [text.get_text() for text in ax.get_legend().get_texts()]
        assert (legend[:2], legend[-1]) == (["6 inliers", "1 outlier"], "95% band")
        assert (ax.get_xlabel(), ax.get_ylabel()) == ("day", "level $ $")
        assert ax.lines[0].get_xydata().tolist() == [[ax.convert_xunits(days[5]), 30]]
        across, up = ax.collections[-1].get_paths()[0].vertices.T
        ends = fit.predict_interval(across * 86_400)
        assert np.abs(ends - up[:, None]).min(axis=1).max() < 1e-9


def test_polynomials_along_an_axis():
    x = np.arange(6.0)
    y = np.column_stack([x**2, -(x**2)])
    ax = ff.plot(ff.fit_polynomials(x, y, 2, axis=0), x, y, axis=0, ax=Figure().add_subplot())
    for sign, curve, dots in zip((1, -1), ax.collections[0].get_segments(), ax.lines, strict=True):
        for across, up in curve.T, dots.get_xydata().T:
            np.testing.assert_allclose(up, sign * across**2, atol=1e-12)


@pytest.mark.parametrize("name", ["line", "plane", "circle", "sphere", "cylinder"])
def test_wires_in_space_lie_on_their_shape(rng, name):
    points = getattr(solids, name)(rng, 200, 0.01)[0]
    shape = getattr(ff, f"fit_{name}")(points)
    for given in ([points], []):
        ax = ff.plot(shape, *given, ax=Figure().add_subplot(projection="3d"))
        ax.figure.savefig(io.BytesIO(), format="raw", dpi=30)
        *marks, wires = (np.transpose(line.get_data_3d()) for line in ax.lines)
        assert list(map(as_set, marks)) == list(map(as_set, given))
        assert np.nanmax(np.abs(shape.residuals(wires[np.isfinite(wires[:, 0])]))) < 1e-9
    both = np.stack([points, points + 5])
    ax = ff.plot(getattr(ff, f"fit_{name}s")(both), both, ax=Figure().add_subplot(projection="3d"))
    assert len(ax.lines) == 4
    with pytest.raises(ValueError, match='projection="3d"'):
        ff.plot(shape, points, ax=Figure().add_subplot())
