"""The mixture fitter, the SVMs and the networks, against synthetic data and scikit-learn."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_moons
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.mixture import GaussianMixture
from sklearn.svm import SVC

from macroviz.model.mixture import Mixtures
from macroviz.model.network import softmax
from macroviz.training.fitting import descriptors
from macroviz.training.fitting.classifiers import Settings, fit_classifier
from macroviz.training.fitting.discriminant import fit_discriminant
from macroviz.training.fitting.figueiredo_jain import fit_mixture
from macroviz.training.paper import svms


def clouds(count, dimensions, seed):
    rng = np.random.default_rng(seed)
    centres = 8 * np.column_stack([np.arange(count), rng.normal(size=(count, dimensions - 1))])
    shapes = [np.diag(rng.uniform(0.5, 1.3, dimensions)) + rng.uniform(-0.3, 0.3) for _ in centres]
    sizes = rng.integers(250, 600, count)
    parts = [c + rng.normal(size=(n, dimensions)) @ shape for c, shape, n in zip(centres, shapes, sizes, strict=True)]
    return np.concatenate(parts), centres, sizes / sizes.sum()


@pytest.mark.parametrize("count", [1, 2, 3, 5])
@pytest.mark.parametrize("dimensions", [2, 6])
def test_the_fitter_recovers_the_components(count, dimensions):
    points, centres, shares = clouds(count, dimensions, seed=count)
    mixture = fit_mixture(points, most_components=20, variance_floor=1e-2)
    assert mixture.sizes.tolist() == [count]
    order = mixture.means[:, 0].argsort()
    np.testing.assert_allclose(mixture.means[order], centres, atol=0.3)
    np.testing.assert_allclose(mixture.weights[order], shares, atol=0.02)
    reference = GaussianMixture(count, means_init=centres, random_state=0)
    reference.set_params(reg_covar=1e-2).fit(points)
    assert mixture.score_samples(points).mean() == pytest.approx(reference.score(points), abs=0.01)


def test_mixtures_score_as_scikit_learn_does():
    fitted = [GaussianMixture(count, random_state=0).fit(clouds(count, 4, count)[0]) for count in (2, 1, 3)]
    joined = Mixtures.join([Mixtures(np.array([m.n_components]), m.weights_, m.means_, m.covariances_) for m in fitted])
    points = np.random.default_rng(0).normal(0, 30, (200, 4))
    np.testing.assert_allclose(joined.score_samples(points).T, [m.score_samples(points) for m in fitted], rtol=1e-8)


@pytest.mark.parametrize("points", [np.ones((50, 3)), np.eye(3)[:1], np.eye(3)])
def test_few_or_identical_points_still_give_a_mixture(points):
    assert np.isfinite(fit_mixture(points).score_samples(points)).all()


@pytest.mark.parametrize("genres", [2, 3, 5])
def test_the_svms_vote_as_scikit_learn_does(genres):
    points, labels = make_blobs(400, 3, centers=genres, cluster_std=4, random_state=genres)
    svm = svms.fit_svm(points, labels, cost=2, gamma=0.5)
    whitened = (points - points.mean(axis=0)) @ np.linalg.cholesky(np.linalg.inv(np.cov(points.T)))
    reference = SVC(C=2, gamma=0.5, break_ties=True).fit(whitened, labels)
    assert np.mean(svm.scores(points, points).argmax(axis=1) == reference.predict(whitened)) > 0.99


def test_the_discriminant_finds_scikit_learns_direction():
    points, labels = make_blobs(2000, 6, centers=2, cluster_std=5, random_state=0)
    points = points @ (np.eye(6) + 0.3)
    ours = fit_discriminant(points, labels, 1)(points)[:, 0]
    assert abs(np.corrcoef(ours, LinearDiscriminantAnalysis().fit_transform(points, labels)[:, 0])[0, 1]) > 0.999


def test_a_network_learns_a_curved_boundary():
    points, labels = make_moons(10_000, noise=0.1, random_state=0)
    points, rows = 2 * points.astype(np.float32), np.arange(10_000)
    settings = Settings(hidden=1024, draws=100_000, dropout=0, noise=0, linear_share=0.05, penalty=0)
    network = fit_classifier(points, labels, 1.0 * (rows < 7000), settings, seed=0)
    assert np.mean(network(points[7000:]).argmax(axis=1) == labels[7000:]) > 0.97


def test_the_temperature_frees_the_dot_from_the_corners():
    logliks = np.random.default_rng(0).normal(0, 40, (5000, 3))
    assert np.mean(softmax(logliks).max(axis=1) > 0.95) > 0.8
    assert 0.02 < np.mean(softmax(logliks / descriptors.fit_temperature(logliks)).max(axis=1) > 0.95) < 0.08


def test_calibration_undoes_overconfidence():
    rng = np.random.default_rng(0)
    honest = rng.normal(0, 2, (6000, 4))
    labels = (honest + rng.gumbel(size=honest.shape)).argmax(axis=1)
    assert descriptors.fit_calibration(3 * honest, labels, np.arange(6000))[0] == pytest.approx(1 / 3, rel=0.06)
