"""The paper's two methods: a genetic search for the features that cluster best, or that classify best.

1. Cut even excerpts of 3 s, and describe each by 44 features (`excerpts`, `sets`).
2. Evolve a subset of the features (`genetic`), judged by what steps 3 and 4 make of it (`problem`).
3. Split the excerpts by k-means, and fit a Figueiredo-Jain mixture to each cluster. An excerpt's macro-descriptors
   are its log-likelihoods (excerpts, clusters) under them, in nats.
4. Name its genre from those alone, with one-against-one SVMs (`svms`).
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product

import numpy as np

from macroviz.errors import TrainingError
from macroviz.features.groups import paper_features
from macroviz.model.file import load_model
from macroviz.model.legend import Legend
from macroviz.model.network import Network, softmax
from macroviz.model.scorer import FrontEnd, Model
from macroviz.training.data.corpus import Track, find_tracks, genres_of
from macroviz.training.fitting import descriptors
from macroviz.training.outcome import HeldOut, Outcome, Request, Search, central_excerpts
from macroviz.training.paper import genetic, svms
from macroviz.training.paper.problem import Problem
from macroviz.training.paper.sets import Sets, make_sets
from macroviz.training.workers import Workers

# The paper's Table 1. The silhouette favours few features, so a search by clustering keeps their number fixed.
CLUSTERING_CLUSTERS = (2, 3)
CLUSTERING_SIZES = (9, 12, 15, 18)


def train_paper(tracks: Sequence[Track], request: Request, workers: Workers, others: Sequence[Track] = ()) -> Outcome:
    """The figures are of `others`, or of the folder `request.held_out`, or else of a quarter of the artists."""
    genres = genres_of(tracks)
    if request.held_out:
        others = [track for track in find_tracks(request.held_out, workers.skip) if track.label in genres]
        if missing := set(genres) - set(genres_of(others)):
            raise TrainingError(f"{request.held_out}: has no tracks of {min(missing)}")
    workers.begin("Cutting excerpts", until=0.1)
    sets = make_sets(tracks, others, request.seed, workers)
    front_end, space = _front_end_and_space(sets.mixtures.features)
    points = [space(front_end.standardise(_in_place(part.features, front_end))) for part in sets]
    by_classification = request.method == "classification"
    plans: list[tuple[int, int | None]] = [(request.clusters or 3, None)]  # Numbers of clusters and of features.
    if not by_classification:
        plans = list(product([request.clusters] if request.clusters else CLUSTERING_CLUSTERS, CLUSTERING_SIZES))

    outcomes = []
    for done, (clusters, size) in enumerate(plans, 1):
        workers.begin(f"Searching for {clusters} clusters", until=0.1 + 0.9 * done / len(plans))
        problem = Problem(
            mixture_points=points[0],
            mixture_labels=sets.mixtures.labels,
            svm_points=points[1],
            svm_labels=sets.svms.labels,
            svm_folds=sets.svms.folds(request.seed),
            clusters=clusters,
            by_classification=by_classification,
            seed=request.seed,
        )
        genes, progress = _search(problem, size, request, workers)
        outcomes.append(_finish(problem, genes, progress, sets, front_end, space, genres, request, workers))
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


def _search(problem: Problem, size: int | None, request: Request, workers: Workers) -> tuple[np.ndarray, np.ndarray]:
    """The winner's mask (44,), and each generation's best and mean fitness (generations, 2)."""
    progress: list[tuple[float, float]] = []

    def fitness_of(chromosomes: Sequence[np.ndarray]) -> Iterator[float]:
        calls = [(genes,) for genes in chromosomes]
        for done, fitness in enumerate(workers.run(problem.fitness, calls, counted=False), 1):
            workers.advance((len(progress) + done / len(chromosomes)) / (request.generations + 1))
            yield fitness

    generations = genetic.evolve(fitness_of, len(paper_features()), size=size, seed=request.seed)
    for best, fitness in islice(generations, request.generations):  # noqa: B007 (the last is the winner)
        progress.append((fitness.max(), fitness.mean()))
    return best, np.array(progress)


def _finish(
    problem: Problem,
    genes: np.ndarray,
    progress: np.ndarray,
    sets: Sets,
    front_end: FrontEnd,
    space: Network,
    genres: list[str],
    request: Request,
    workers: Workers,
) -> Outcome:
    """The winner as a model: its clusters named, its SVMs' settings searched, and its answers calibrated."""
    selection = problem.selection(genes).astype(np.float32)
    projection = Network((space.weights[0] @ selection,), (space.biases[0] @ selection,))
    points, svm_points, unseen_points = (
        projection(front_end.standardise(_in_place(part.features, front_end))) for part in sets
    )
    names = request.axes[: problem.clusters]
    clusters, axes = descriptors.name_clusters(problem.cluster(points), sets.mixtures.labels, genres, names)
    mixtures = problem.mixtures(points, clusters)
    logliks, unseen = mixtures.score_samples(svm_points), mixtures.score_samples(unseen_points)
    svm, votes = svms.grid_search(logliks, sets.svms.labels, problem.svm_folds, workers)

    temperature = descriptors.fit_temperature(logliks)
    landmarks = descriptors.landmarks(softmax(logliks / temperature), sets.svms.labels, len(genres))
    calibration = descriptors.fit_calibration(votes, sets.svms.labels, sets.svms.owners()[1])
    legend = Legend("", axes, tuple(genres), landmarks)
    chosen = [name for name, gene in zip(paper_features(), genes, strict=True) if gene]
    held_out = HeldOut(sets.held_out.labels, svm.scores(unseen, unseen).argmax(axis=1), softmax(unseen / temperature))
    return Outcome(
        model=Model(legend, front_end, projection, mixtures, temperature, svm, *calibration, training={}),
        held_out=held_out,
        make_up=descriptors.make_up(clusters, sets.mixtures.labels, len(genres)),
        counts={name: len(part.labels) for name, part in zip(("mixtures", "SVMs", "held out"), sets, strict=True)},
        central=central_excerpts(points, clusters, sets.mixtures.excerpts),
        searches=[Search(problem.clusters, chosen, progress, float(np.mean(held_out.predicted == held_out.labels)))],
    )
