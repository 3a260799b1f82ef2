"""The paper's genetic search over subsets of features. A chromosome has one bit for each feature.

The paper gives the size of the population and names the operators. The other settings are ours.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.random import Generator

POPULATION = 50
_ELITE = 2  # The best, which pass on unchanged.
_MUTATION_RATE = 0.025  # For each gene: about one in a child of 44.
_LEAST_GENES = 3


def stochastic_uniform(fitness: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    """`count` parents, by evenly spaced pointers along a line on which each owns 1/√rank (Baker, 1987)."""
    order = np.argsort(-fitness, kind="stable")
    line = np.cumsum(1 / np.sqrt(np.arange(1, len(order) + 1)))
    return rng.permutation(order[line.searchsorted((np.arange(count) + rng.random()) * line[-1] / count)])


def scattered_crossover(mothers: np.ndarray, fathers: np.ndarray, rng: Generator) -> np.ndarray:
    """Children (pairs, genes), each gene from either parent by the toss of a coin."""
    return np.where(rng.random(mothers.shape) < 0.5, mothers, fathers)


def _resized(chromosomes: np.ndarray, size: int | None, rng: Generator) -> np.ndarray:
    """With genes switched on or off at random until `size` are on; with no size, until there are enough to cluster."""
    sizes = np.maximum(chromosomes.sum(axis=1, keepdims=True), _LEAST_GENES) if size is None else size
    return (-(chromosomes + rng.random(chromosomes.shape))).argsort(axis=1).argsort(axis=1) < sizes


def evolve(
    fitness_of: Callable[[Sequence[np.ndarray]], Iterable[float]], genes: int, *, size: int | None, seed: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each generation's best chromosome (genes,) and everyone's fitness (POPULATION,), without end.

    `size` fixes how many genes are on. No chromosome is judged twice.
    """
    rng = np.random.default_rng(seed)
    population = _resized(rng.random((POPULATION, genes)) < 0.5, size, rng)
    known: dict[bytes, float] = {}
    while True:
        new = {chromosome.tobytes(): chromosome for chromosome in population if chromosome.tobytes() not in known}
        known.update(zip(new, fitness_of(list(new.values())), strict=True))
        fitness = np.array([known[chromosome.tobytes()] for chromosome in population])
        elite = population[np.argsort(-fitness, kind="stable")[:_ELITE]]
        yield elite[0], fitness
        mothers, fathers = np.split(population[stochastic_uniform(fitness, 2 * (POPULATION - _ELITE), rng)], 2)
        children = scattered_crossover(mothers, fathers, rng) ^ (rng.random(mothers.shape) < _MUTATION_RATE)
        population = np.concatenate((elite, _resized(children, size, rng)))
