"""The paper's two methods: a genetic search for the features that cluster best, or that classify best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product

import numpy as np
from sklearn.metrics import silhouette_score

from macroviz.features.extractor import paper_features
from macroviz.model.file import load_model
from macroviz.model.legend import Legend
from macroviz.model.mixture import Mixtures
from macroviz.model.network import Network, softmax
from macroviz.model.scorer import FrontEnd, Model
from macroviz.training.data.corpus import Track, divide, genres_of
from macroviz.training.fitting import descriptors
from macroviz.training.outcome import HeldOut, Outcome, Request, Search, central_excerpts
from macroviz.training.paper import genetic, svms
from macroviz.training.paper.sets import SET_NAMES, ExcerptSet, make_sets
from macroviz.training.workers import Workers

CLUSTERING_CLUSTERS, CLUSTERING_SIZES = (2, 3), (9, 12, 15, 18)
_VARIANCE_FLOOR = 0.05
_SILHOUETTE_POINTS = 800
_GRID_FOLDS = 3


@dataclass(frozen=True)
class _Problem:
    """The standardised features and the labels of each set, small enough to send to every worker."""

    points: list[np.ndarray]
    labels: list[np.ndarray]
    clusters: int
    seed: int

    def cluster(self, genes: np.ndarray) -> np.ndarray:
        return descriptors.k_means(self.points[0][:, genes], self.clusters, self.seed).labels_

    def mixtures(self, genes: np.ndarray, clusters: np.ndarray) -> Mixtures:
        points = self.points[0][:, genes]
        return descriptors.fit_mixtures(points, clusters, variance_floor=_VARIANCE_FLOOR, seed=self.seed)

    def silhouette(self, genes: np.ndarray) -> float:
        clusters, points = self.cluster(genes), self.points[0][:, genes]
        sample = np.random.default_rng(self.seed).permutation(len(points))[:_SILHOUETTE_POINTS]
        return float(silhouette_score(points[sample], clusters[sample])) if np.ptp(clusters[sample]) else -1.0

    def accuracy(self, genes: np.ndarray) -> float:
        """With the SVMs' settings fixed; the grid is searched for the winner alone."""
        mixtures = self.mixtures(genes, self.cluster(genes))
        taught, examined = (mixtures.score_samples(self.points[part][:, genes]) for part in (1, 2))
        return svms.accuracy(svms.fit_svm(taught, self.labels[1]), examined, self.labels[2])


def train_paper(tracks: Sequence[Track], request: Request, workers: Workers) -> Outcome:
    workers.begin("Cutting excerpts", until=0.1)
    sets = make_sets(tracks, request, workers)
    front_end, space = _front_end_and_space(sets[0].features)
    points = [space(front_end.standardise(_in_place(part.features, front_end))) for part in sets]
    plans: list[tuple[int, int | None]] = [(request.clusters or 3, None)]
    if request.method == "clustering":
        plans = list(product([request.clusters] if request.clusters else CLUSTERING_CLUSTERS, CLUSTERING_SIZES))

    outcomes = []
    for done, (clusters, size) in enumerate(plans, 1):
        workers.begin(f"Searching for {clusters} clusters", until=0.1 + 0.9 * done / len(plans))
        problem = _Problem(points, [part.labels for part in sets], clusters, request.seed)
        genes, progress = _search(problem, size, request, workers)
        projection = Network((space.weights[0][:, genes],), (space.biases[0][genes],))
        outcomes.append(
            _finish(problem, genes, progress, sets, front_end, projection, genres_of(tracks), request, workers)
        )
    searches = [outcome.searches[0] for outcome in outcomes]
    best = int(np.argmax([search.progress[-1, 0] for search in searches]))
    return replace(outcomes[best], chosen=searches[best], searches=searches)


def _front_end_and_space(features: np.ndarray) -> tuple[FrontEnd, Network]:
    """The shipped gate with the paper's other features added, and a map from all those to the 44, standardised."""
    shipped, names = load_model().front_end, paper_features()
    extra = [i for i, name in enumerate(names) if name not in shipped.features]
    centre, scale = features.mean(axis=0), features.std(axis=0) + 1e-6
    front_end = replace(
        shipped,
        features=(*shipped.features, *(names[i] for i in extra)),
        centre=np.concatenate((shipped.centre, centre[extra])),
        scale=np.concatenate((shipped.scale, scale[extra])),
    )
    pick = _in_place(np.eye(len(names), dtype=np.float32), front_end).T
    picked = front_end.standardise(_in_place(features, front_end)) @ pick
    spread = picked.std(axis=0) + 1e-6
    return front_end, Network((pick / spread,), (-picked.mean(axis=0) / spread,))


def _in_place(features: np.ndarray, front_end: FrontEnd) -> np.ndarray:
    """The 44 in their columns among all the model's features, with zeros for the others."""
    wide = np.zeros((len(features), len(front_end.features)), np.float32)
    wide[:, [front_end.features.index(name) for name in paper_features()]] = features
    return wide


def _search(problem: _Problem, size: int | None, request: Request, workers: Workers) -> tuple[np.ndarray, np.ndarray]:
    objective = problem.silhouette if request.method == "clustering" else problem.accuracy
    progress: list[tuple[float, float]] = []

    def fitness_of(chromosomes: Sequence[np.ndarray]) -> Iterator[float]:
        for done, fitness in enumerate(workers.run(objective, [(genes,) for genes in chromosomes], counted=False), 1):
            workers.advance((len(progress) + done / len(chromosomes)) / (request.generations + 1))
            yield fitness

    generations = genetic.evolve(fitness_of, len(paper_features()), size=size, seed=request.seed)
    for best, fitness in islice(generations, request.generations):  # noqa: B007 (the last is the winner)
        progress.append((fitness.max(), fitness.mean()))
    return best, np.array(progress)


def _finish(
    problem: _Problem,
    genes: np.ndarray,
    progress: np.ndarray,
    sets: list[ExcerptSet],
    front_end: FrontEnd,
    projection: Network,
    genres: list[str],
    request: Request,
    workers: Workers,
) -> Outcome:
    names = request.axes[: problem.clusters]
    clusters, axes = descriptors.name_clusters(problem.cluster(genes), sets[0].labels, genres, names)
    mixtures = problem.mixtures(genes, clusters)
    taught, examined, unseen = (mixtures.score_samples(points[:, genes]) for points in problem.points[1:])
    tracks, owners = sets[1].owners()
    folds = divide(tracks, _GRID_FOLDS, request.seed)[owners]
    if any(len(set(folds[sets[1].labels == label])) < 2 for label in range(len(genres))):
        folds = np.arange(len(owners)) % _GRID_FOLDS  # A genre has a single track in this set.
    svm = svms.grid_search(taught, sets[1].labels, folds, workers)

    temperature = descriptors.fit_temperature(examined)
    landmarks = descriptors.landmarks(softmax(examined / temperature), sets[2].labels, len(genres))
    calibration = descriptors.fit_calibration(svm.scores(examined, examined), sets[2].labels, sets[2].owners()[1])
    legend = Legend("", axes, tuple(genres), landmarks)
    chosen = [name for name, gene in zip(paper_features(), genes, strict=True) if gene]
    return Outcome(
        model=Model(legend, front_end, projection, mixtures, temperature, svm, *calibration, training={}),
        held_out=HeldOut(sets[3].labels, svm.scores(unseen, unseen).argmax(axis=1), softmax(unseen / temperature)),
        make_up=descriptors.make_up(clusters, sets[0].labels, len(genres)),
        counts={name: len(part.labels) for name, part in zip(SET_NAMES, sets, strict=True)},
        central=central_excerpts(problem.points[0][:, genes], clusters, sets[0].excerpts),
        searches=[Search(problem.clusters, chosen, progress, svms.accuracy(svm, unseen, sets[3].labels))],
    )
