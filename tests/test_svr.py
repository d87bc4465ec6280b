"""SVRCircleDetector: its solver against scikit-learn's, its circles, and its tuning."""

import doctest
import pickle

import labelled
import numpy as np
import pytest
import rings
from pictures import SHAPE, disc, photograph, ring
from pytest import approx
from twins import sklearn_svr

import fastfit as ff


@pytest.mark.parametrize(
    ("settings", "shape"),
    [
        ({}, (32, 32)),
        ({"C": 0.2, "sigma": 1.0, "epsilon": 0}, (21, 37)),
        ({"C": 10, "sigma": 1.5, "epsilon": 0.1}, (32, 32)),
        ({"C": 300, "sigma": 5}, (9, 8)),
        ({"sigma": 0.1}, (1, 7)),
        ({"kernel": "linear"}, (20, 24)),
        ({"kernel": "poly", "C": 3}, (20, 24)),
        ({"kernel": "sigmoid"}, (20, 24)),
    ],
)
def test_predictions_match_scikit_learn(rng, settings, shape):
    pytest.importorskip("sklearn")
    labels = np.clip(2 * ring(shape, 11, 9, 6, 5) - 1 + rng.normal(0, 0.4, shape), -1, 1)
    labels += np.linspace(0, 1, shape[1])
    detector = ff.SVRCircleDetector(**settings)
    model, places = sklearn_svr(detector, shape)
    expected = model.fit(places, labels.ravel()).predict(places)
    assert detector.regress(labels).ravel() == approx(expected, abs=1e-2)


@pytest.mark.parametrize("level", [0, 0.7, -5])
def test_labels_within_the_band_give_a_level_surface(rng, level):
    labels = level + rng.uniform(-0.1, 0.1, (8, 9))
    surface = ff.SVRCircleDetector().regress(labels)
    assert np.ptp(surface) < 1e-4
    assert np.abs(surface - labels).max() <= 0.2 + 1e-4


def test_solver_converges_on_a_speck_in_a_large_plain_grid():
    pytest.importorskip("sklearn")
    labels = np.full((197, 55), -1.0)
    labels[90, 20] = 1
    detector = ff.SVRCircleDetector()
    around = np.s_[70:111, :41]
    model, places = sklearn_svr(detector, (41, 41))
    expected = model.fit(places, labels[around].ravel()).predict(places)
    assert detector.regress(labels)[around].ravel() == approx(expected, abs=1e-2)


@pytest.mark.parametrize("family", rings.FAMILIES)
@pytest.mark.parametrize(("shape", "count"), [((240, 300), 20), ((480, 640), 4), ((700, 210), 4)])
def test_noisy_rings(family, shape, count):
    samples = [rings.make(family, seed, shape) for seed in range(6000, 6000 + count)]
    errors = [max(rings.error(ff.SVRCircleDetector().detect(s.image), s)) for s in samples]
    assert max(errors) < 1
    assert np.median(errors) < 0.15


@pytest.mark.parametrize("width", [2, 9, 30])
@pytest.mark.parametrize("sign", [1, -1])
def test_ring_gives_its_centre_line(width, sign):
    found = ff.SVRCircleDetector().detect(sign * ring(SHAPE, 100.3, 80.6, 45, width))
    assert np.asarray(found) == approx(np.array([[100.3, 80.6, 45]]), abs=0.05)
    assert found.method == "svr"


@pytest.mark.parametrize(("shape", "r"), [((24, 20), 6), ((900, 1200), 9), ((60, 2000), 20)])
def test_grid_follows_the_image(rng, shape, r):
    truth = shape[1] / 2 + 0.3, shape[0] / 2 - 0.4, r
    found = ff.SVRCircleDetector().detect(photograph(disc(shape, *truth), rng, 4))
    assert np.asarray(found) == approx(np.array([truth]), abs=0.1)


def test_colour_alone():
    cover = disc(SHAPE, 100.3, 80.6, 40)[..., None]
    found = ff.SVRCircleDetector().detect(100 + cover * (60, 0, -60))
    assert found.radius == approx([40], abs=0.03)


def test_polynomial_kernel_follows_a_large_disc():
    found = ff.SVRCircleDetector("poly").detect(disc((100, 100), 50, 48, 38))
    assert found.radius == approx([38], abs=0.03)


def test_nothing_is_invented(rng):
    images = [rng.normal(size=SHAPE) for _ in range(20)] + [rng.random((32, 32)) for _ in range(20)]
    images += [np.zeros(SHAPE), np.eye(3), np.ones((1, 1)), np.indices(SHAPE).sum(axis=0) // 9 % 2]
    assert not any(len(ff.SVRCircleDetector().detect(image)) for image in images)


def test_seed_gives_the_same_bits():
    image = rings.make("broken", 1).image
    first, second = (
        ff.SVRCircleDetector(seed=np.random.default_rng(3)).detect(image) for _ in "ab"
    )
    assert len(first) == 1
    assert np.array_equal(first, second)


@pytest.fixture(scope="module")
def training():
    samples = [rings.make("broken", seed) for seed in range(6)]
    return [s.image for s in samples], [(s.x, s.y, s.r) for s in samples]


def test_fit_leaves_a_bad_pair_for_a_good_one(training, capsys):
    detector = ff.SVRCircleDetector(C=1e-6)
    assert detector.fit(*training, Cs=[1e-6, 1], sigmas=[0.7], verbose=True) is detector
    assert (detector.C_, detector.sigma_, detector.C) == (1, 0.7, 1e-6)
    bad, good = detector.cv_results_["error"]
    assert bad > 1 > good == approx(detector.cv_error_)
    assert detector.goal_met_
    assert "[2/2] C=1 sigma=0.7" in capsys.readouterr().err
    restored = pickle.loads(pickle.dumps(detector))
    assert np.asarray(restored.detect(training[0][0]))[0] == approx(training[1][0], abs=0.2)


def test_fit_reports_a_missed_goal_and_keeps_its_pair_on_a_tie(training):
    detector = ff.SVRCircleDetector().fit(training[0], np.add(training[1], (0, 0, 3)))
    assert not detector.goal_met_
    assert detector.cv_error_ == approx(3, abs=0.1)
    assert (detector.C_, detector.sigma_) == (1, 0.7)


def test_scikit_learn_conventions(training):
    clone = pytest.importorskip("sklearn.base").clone
    detector = ff.SVRCircleDetector(C=2).fit(*training, Cs=[1], sigmas=[1])
    assert clone(detector).get_params() == detector.get_params()
    assert not hasattr(clone(detector), "C_")
    assert not hasattr(detector.set_params(sigma=0.9), "sigma_")
    assert "C=2, sigma=0.9" in repr(detector)


@pytest.mark.parametrize(
    "settings",
    [{"kernel": "blur"}, {"C": 0}, {"C": 1e9}, {"sigma": np.nan}, {"sigma": 50}, {"epsilon": 1}],
)
def test_bad_settings(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        ff.SVRCircleDetector(**settings).detect(np.zeros(SHAPE))


def test_bad_training_and_labels(training):
    detector = ff.SVRCircleDetector()
    with pytest.raises(ValueError, match="for each of the 6 images"):
        detector.fit(training[0], training[1][:2])
    with pytest.raises(ValueError, match="at least 2 images"):
        detector.fit(training[0][:1], training[1][:1])
    with pytest.raises(ValueError, match="finite"):
        detector.regress([[1, np.nan]])
    with pytest.raises(ValueError, match="2-D"):
        detector.regress([1, 2])


def test_docstring_example():
    examples = doctest.DocTestFinder(recurse=False).find(ff.SVRCircleDetector)[0]
    outcome = doctest.DocTestRunner().run(examples)
    assert outcome.attempted and not outcome.failed


def test_photographs_of_spheres(data):
    precision, recall, _ = labelled.score(
        ff.SVRCircleDetector().detect, labelled.load(data, "spheres")
    )
    assert precision > 0.95
    assert recall > 0.85


def test_grid_search():
    search = pytest.importorskip("sklearn.model_selection").GridSearchCV
    row, column = np.indices((80, 120))
    image = np.clip(20.5 - np.hypot(column - 40.3, row - 30.6), 0, 1)

    def score(detector, images, circles):
        return -abs(detector.detect(images[0]).radius[0] - circles[0][2])

    grid = search(ff.SVRCircleDetector(), {"epsilon": [0.1, 0.2]}, scoring=score, cv=2)
    assert grid.fit([image] * 4, [(40.3, 30.6, 20)] * 4).best_score_ > -1
