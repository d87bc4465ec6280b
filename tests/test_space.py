import pickle

import numpy as np
import pytest
import solids
from pytest import approx

import fastfit as ff

NAMES = ["line", "plane", "circle", "sphere", "cylinder"]
every_shape = pytest.mark.parametrize("name", NAMES)
TIGHT = {"xtol": 1e-14, "ftol": 1e-14, "full_output": True}


def fit(name, points, **options):
    return getattr(ff, f"fit_{name}")(points, **options)


def anchor(shape):
    return shape.center if hasattr(shape, "center") else shape.point


def axis(shape):
    return getattr(shape, "normal", getattr(shape, "direction", np.array([0, 0, 1])))


def sine(one, other):
    return np.linalg.norm(np.cross(one, other), axis=-1)


def test_nist(data):
    files = sorted((data / "points" / "nist_3d").rglob("*.ds"))
    assert len(files) == 11
    for path in files:
        name = {"lin": "line", "pla": "plane", "cir": "circle", "sph": "sphere", "cyl": "cylinder"}[
            path.stem[:3].lower()
        ]
        points, answer = np.loadtxt(path, skiprows=1), np.loadtxt(path.with_suffix(".fit"))
        shape, size = fit(name, points), np.abs(points).max()
        offset = anchor(shape) - answer[:3]
        offset = np.cross(offset, axis(shape)) if name == "cylinder" else offset
        assert np.linalg.norm(offset) < 1e-12 * size, path.name
        assert name == "sphere" or sine(axis(shape), answer[3:6]) < 1e-12, path.name
        assert name in ("line", "plane") or 2 * shape.radius == approx(answer[-1], rel=1e-12)


def scans(data, name):
    return [np.load(path).astype(float) for path in sorted((data / "points" / name).glob("*.npy"))]


def test_scanned_spheres_among_their_stands(data):
    errors = [
        ff.fit_sphere(scan[:, :3], robust=True, seed=seed).radius
        - ff.fit_sphere(scan[scan[:, 3] == 1, :3]).radius
        for scan in scans(data, "nist_spheres")
        for seed in range(10)
    ]
    assert len(errors) == 60
    assert np.mean(np.abs(errors) < 0.2e-3) >= 0.95


def test_tables_under_their_objects(data):
    right = []
    for scene in scans(data, "tabletops"):
        is_table = (scene[:, 3] >= 1) & (scene[:, 3] <= 9)
        for seed in range(10):
            plane = ff.fit_plane(scene[:, :3], robust=True, seed=seed)
            right.append(np.mean(plane.inliers == is_table) > 0.98)
    assert len(right) == 30
    assert np.mean(right) >= 0.95


def test_a_stem_among_its_branches(data):
    (pine,) = scans(data, "pine")
    pine = pine[pine[:, 2] > 0]
    length = pine[(pine[:, 2] > 1) & (pine[:, 2] < 1.6)]
    assert ff.fit_cylinder(length).radius == approx(0.12647, abs=1e-5)
    lengths = (pine[:, 2] // 0.5).astype(int)
    stems = [ff.fit_cylinders(pine, groups=lengths, robust=True, seed=seed) for seed in range(5)]
    # The stem stands upright, and tapers evenly from 0.13 m to 0.09 m.
    tapered = [np.abs(stem.radius - np.linspace(0.133, 0.088, 20)) < 0.012 for stem in stems]
    upright = [np.abs(stem.direction[:, 2]) > 0.99 for stem in stems]
    assert np.mean(np.logical_and(tapered, upright)) >= 0.95


@pytest.mark.parametrize("n", [7, 100, 3000, 70_001])
@pytest.mark.parametrize("weighted", [False, True])
def test_lines_and_planes_against_the_svd(rng, n, weighted):
    weights = rng.uniform(0, 2, n) if weighted else None
    for name, row in (("plane", 0), ("line", 2)):
        points = getattr(solids, name)(rng, n, 0.01)[0]
        shape, (centroid, axes) = (
            fit(name, points, weights=weights),
            solids.principal_axes(points, weights),
        )
        assert shape.point == approx(centroid, abs=1e-12)
        assert sine(axis(shape), axes[row]) < 1e-13
        assert axis(shape)[np.abs(axis(shape)).argmax()] > 0
        assert shape.rms == approx(
            np.sqrt(np.average(shape.residuals(points) ** 2, weights=weights)), 1e-11
        )


def test_a_sliver_keeps_its_normal_and_its_noise(rng):
    points, _, normal = solids.plane(rng, 200, 1e-11, width=1e-5)
    plane = ff.fit_plane(points)
    assert sine(plane.normal, normal) < 1e-6
    assert plane.rms == approx(1e-11, rel=0.2)


@pytest.mark.parametrize(("degrees", "noise"), [(180, 0.1), (90, 0.01), (15, 0.003), (3, 1e-5)])
def test_spheres_reach_the_minimum(rng, degrees, noise):
    for _ in range(30):
        points, center, _ = solids.sphere(rng, 40, noise, degrees)
        sphere, expected = ff.fit_sphere(points), solids.fit_sphere(points, center, 2, **TIGHT)
        assert (*sphere.center, sphere.radius) == approx(expected, abs=1e-6)
        assert sphere.chi2 == approx(np.sum(sphere.residuals(points) ** 2), rel=1e-8)


@pytest.mark.parametrize("n", [12, 40, 2000])
@pytest.mark.parametrize(
    ("degrees", "length", "noise"),
    [
        (360, 6, 0.1),
        (180, 6, 0.02),
        (180, 0.3, 0.005),
        (360, 0.1, 0.005),
        (180, 200, 0.02),
        (40, 1.5, 0.002),
        (90, 3, 0.02),
    ],
)
def test_cylinders_reach_the_global_minimum(rng, n, degrees, length, noise):
    reached = []
    for _ in range(100 if n < 100 else 15):
        points, point, direction = solids.cylinder(rng, n, noise, degrees, length)
        squares = solids.fit_cylinder(points, point, direction, 2, **TIGHT)[2]
        reached.append(ff.fit_cylinder(points).chi2 <= squares * (1 + 1e-8))
    assert np.mean(reached) >= 0.98


@every_shape
def test_exact_points(rng, name):
    for n in (9, 50, 1500):
        points, origin, direction = getattr(solids, name)(rng, n, 0)
        shape = fit(name, points)
        assert shape.rms < 1e-13
        assert name == "sphere" or sine(axis(shape), direction) < 1e-12
        assert name not in ("circle", "sphere") or shape.center == approx(origin, abs=1e-12)
        assert fit(name, points, robust=True).n == n


@every_shape
@pytest.mark.parametrize("n", [30, 5000])
def test_shifting_and_scaling_move_the_answer(rng, name, n):
    points = np.rint(getattr(solids, name)(rng, n, 0.02)[0] * 2**20) / 2**20
    survey = np.array([500_000, 6_000_000, 300])
    near, far = fit(name, points), fit(name, points + survey)
    assert anchor(far) - survey == approx(anchor(near), abs=2e-9)
    assert (*axis(far), far.rms) == approx((*axis(near), near.rms), rel=1e-11, abs=1e-12)
    for scale in (1e-140, 1e140):
        scaled = fit(name, points * scale, weights=np.full(n, 1e-80))
        assert (*anchor(scaled) / scale, *axis(scaled)) == approx(
            (*anchor(near), *axis(near)), abs=1e-10
        )
        assert scaled.residuals(points * scale) / scale == approx(near.residuals(points), abs=1e-10)


@every_shape
def test_weights_masks_and_layouts(rng, name):
    points, repeats = getattr(solids, name)(rng, 37, 0.02)[0], rng.integers(0, 4, 37)
    weighted, repeated = (
        fit(name, points, weights=repeats),
        fit(name, np.repeat(points, repeats, axis=0)),
    )
    assert (*anchor(weighted), weighted.rms) == approx((*anchor(repeated), repeated.rms), abs=1e-11)
    plain = fit(name, points)
    assert (
        plain
        == fit(name, np.asfortranarray(points))
        == fit(name, points[:, None])
        == fit(name, points.tolist())
    )
    holed = np.vstack([[np.nan, 0, 0], points, [0, 1e30, np.inf]])
    assert fit(name, np.ma.masked_invalid(holed)).rms == approx(plain.rms, rel=1e-11)
    assert fit(name, holed, nan_policy="omit").rms == approx(plain.rms, rel=1e-11)
    with pytest.raises(ValueError, match="z holds inf at index 37"):
        fit(name, holed[1:] * [1, 1, 1])


@every_shape
def test_covariance_is_the_scatter_of_repeated_fits(rng, name):
    arc = {} if name in ("line", "plane") else {"degrees": 80 if name == "sphere" else 200}
    exact = getattr(solids, name)(rng, 40, 0, **arc)[0]
    shapes = getattr(ff, f"fit_{name}s")(exact + rng.normal(0, 0.003, (3000, 40, 3)))
    values, claimed = np.asarray(shapes), shapes.covariance.mean(axis=0)
    own = axis(shapes[0])
    # An anchor's place on a flat shape or along an axis is a convention, and has no error.
    sliding = {"plane": np.eye(3) - np.outer(own, own), "line": np.outer(own, own)}
    sliding["cylinder"] = sliding["line"]
    values[:, :3] -= values[:, :3] @ sliding.get(name, np.zeros((3, 3)))
    errors = np.sqrt(np.diag(claimed))
    assert np.cov(values.T) / np.outer(errors, errors) == approx(
        claimed / np.outer(errors, errors), abs=0.1
    )
    widths = np.concatenate([np.diff(ends) for ends in shapes[0].confidence_interval().values()])
    assert widths / np.sqrt(np.diag(shapes[0].covariance)) == approx(4, abs=0.1)


@pytest.mark.parametrize("name", ["circle", "sphere", "cylinder"])
def test_a_fixed_or_bounded_radius(rng, name):
    points = getattr(solids, name)(rng, 60, 0.01, degrees=70)[0]
    free, fixed = fit(name, points), fit(name, points, radius=2.5)
    assert (fixed.radius, fixed.radius_stderr, fixed.dof) == (2.5, 0, free.dof + 1)
    assert fixed.chi2 == approx(np.sum(fixed.residuals(points) ** 2), rel=1e-9)
    assert free.chi2 < fixed.chi2 < fit(name, points, radius=2.6).chi2
    assert fit(name, points, radius=free.radius).chi2 == approx(free.chi2, rel=1e-10)
    assert fit(name, points, radius=(1, 3)) == free
    assert fit(name, points, radius=(2.5, None)).chi2 == approx(fixed.chi2, rel=1e-10)
    assert fit(name, points, radius=(None, 1.5)).radius == 1.5


def test_a_known_direction_gives_the_circle_seen_along_it(rng):
    turn = rng.uniform(0, 2, 50)
    points = np.column_stack([2 * np.cos(turn), 2 * np.sin(turn), turn]) + rng.normal(
        0, 0.05, (50, 3)
    )
    for heights in (1, 0):
        cylinder = ff.fit_cylinder(points * [1, 1, heights], direction=(0, 0, -3))
        circle = ff.fit_circle(points[:, :2])
        assert (*cylinder.point[:2], cylinder.radius) == approx(
            (*circle.center, circle.radius), abs=1e-11
        )
        assert (cylinder.dof, cylinder.radius_stderr) == approx(
            (circle.dof, circle.radius_stderr), 1e-5
        )
        assert (cylinder.direction.tolist(), cylinder.direction_stderr.any()) == ([0, 0, 1], False)


STEPS = np.arange(12.0)
ON_A_LINE = np.outer(STEPS, [0.1, 0.2, 0.7]) + 5
ON_A_PLANE = np.column_stack([np.cos(STEPS), np.sin(2 * STEPS)]) @ [[0.6, 0, 0.8], [0, 1, 0]] + 3
CUBE = np.indices((2, 2, 2)).reshape(3, -1).T


@pytest.mark.parametrize(
    ("name", "points", "cause"),
    [
        *[(name, np.ones((9, 3)), "identical") for name in NAMES],
        *[(name, np.ones((1, 3)), "too few") for name in NAMES],
        *[(name, np.empty((0, 3)), "empty") for name in NAMES],
        *[(name, ON_A_LINE, "collinear") for name in ("plane", "circle")],
        ("plane", ON_A_LINE.astype(np.float32), "collinear"),
        *[(name, ON_A_PLANE, "coplanar") for name in ("sphere", "cylinder")],
        *[(name, CUBE, "equally spread") for name in ("line", "plane")],
    ],
)
def test_points_that_fix_no_shape(name, points, cause):
    with pytest.raises(ff.DegenerateError, match=cause):
        fit(name, points)


def test_options_that_do_not_apply():
    for call, cause in [
        (lambda: ff.fit_line(CUBE, method="ols"), "only method='orthogonal'"),
        (lambda: ff.fit_circle(CUBE, method="hyper"), "only method='geometric'"),
        (lambda: ff.fit_line(CUBE, sigma_y=1), "no sigmas"),
        (lambda: ff.fit_line(CUBE, through=(0, 0, 0)), "through"),
        (lambda: ff.fit_cylinder(CUBE, direction=(0, 0, 0)), "not zero"),
        (lambda: ff.fit_cylinder(CUBE, direction=(0, 1)), "one vector"),
        (lambda: ff.fit_plane(CUBE[:, :2]), r"shape \(n, 3\)"),
        (lambda: ff.fit_planes([CUBE[:, :2]]), r"n, 3\)"),
        (lambda: ff.fit_ellipse(CUBE), r"shape \(n, 2\)"),
        (lambda: ff.fit_ellipses([CUBE]), r"n, 2\)"),
        (lambda: ff.fit_lines([CUBE, CUBE[:, :2]]), "mixes"),
        (lambda: ff.fit_plane(ON_A_PLANE).residuals([0], [1]), "without y"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()


@every_shape
@pytest.mark.parametrize("robust", [False, True])
def test_batches_and_pickles(rng, name, robust):
    groups = [getattr(solids, name)(rng, n, 0.02)[0] for n in (30, 1, 1200, 0, 30)]
    many, flat = getattr(ff, f"fit_{name}s"), np.vstack(groups)
    labels = np.repeat(np.arange(5), list(map(len, groups)))
    shapes = pickle.loads(pickle.dumps(many(groups, robust=robust)))
    assert shapes.status.tolist() == [0, 1, 0, 1, 0]
    for row in (0, 2, 4):
        assert pickle.loads(pickle.dumps(shapes[row])) == fit(name, groups[row], robust=robust)
    assert many(flat, groups=-labels, robust=robust)[0] == shapes[4]
    stacked = many(np.array([groups[0], groups[4]]), robust=robust)
    assert list(stacked) == [shapes[0], shapes[4]]
    assert stacked.residuals(groups[4])[1].tolist() == shapes[4].residuals(groups[4]).tolist()
    assert set(shapes.to_dict()) == {*shapes[0].to_dict(), "status"}
    assert len(many([])) == 0


@pytest.mark.parametrize(
    ("name", "options"),
    [*[(name, {}) for name in NAMES], ("sphere", {"degrees": 90}), ("cylinder", {"degrees": 180})],
)
def test_found_among_half_clutter_with_no_threshold(rng, name, options):
    found = []
    for seed in range(100):
        good, _, direction = getattr(solids, name)(rng, 200, 0.02, **options)
        points = solids.cluttered(rng, good, 0.5)
        shape = fit(name, points, robust=True, seed=seed)
        assert np.array_equal(shape.inliers, np.abs(shape.residuals(points)) <= shape.threshold)
        found.append(
            shape.significant
            and shape.inliers[:200].mean() > 0.95
            and shape.threshold < 0.15
            and abs(getattr(shape, "radius", 2) - 2) < 0.04
            and (name == "sphere" or sine(axis(shape), direction) < 0.02)
        )
    assert np.mean(found) >= 0.95


@pytest.mark.parametrize("name", ["circle", "sphere", "cylinder"])
def test_a_radius_that_vanishes_beside_the_points(rng, name):
    points = 1e160 * getattr(solids, name)(rng, 30, 0.01)[0]
    with pytest.raises(ff.ConvergenceError):
        fit(name, points, radius=5e-324)
