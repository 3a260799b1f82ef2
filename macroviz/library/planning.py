"""Ordering a set so that neighbours mix and the energy follows an arc.

It is a travelling salesman's path with a cost for each position too, sought by simulated annealing (Kirkpatrick and
others, 1983) over three kinds of move: reverse a stretch, swap two tracks, or carry a stretch elsewhere.
"""

import numpy as np

from macroviz.errors import MacrovizError
from macroviz.library.catalogue import NO_KEY, Catalogue
from macroviz.library.matching import KEY_STEPS, TEMPO_REACH, tempo_change

# The energy at equal steps through a set, from its calmest track at 0 to its strongest at 1.
ARCS = {
    "peak": (0.0, 0.4, 0.7, 1.0, 0.45),
    "rise": (0.0, 1.0),
    "waves": (0.0, 0.7, 0.25, 1.0, 0.4),
    "fall": (1.0, 0.0),
    "any": (),
}
MOST_TRACKS = 300  # A day and a night of music.

_CLASH_COST = 1.0  # Of keys more than a step apart, and again of a tempo out of reach. The others are set against it.
_KEY_STEP_COST = 0.05
_TEMPO_COST = 0.15  # For each TEMPO_REACH.
_SOUND_COST = 0.3  # For each unit of cosine.
_ENERGY_COST = 4.0  # For the square of a miss, as a share of the set's range of energy.
_LEAST_ENERGY_RANGE = 2.0  # Smaller differences are hardly heard, and are not worth a clash.
_MOVES_AT_ONCE = 64
_ROUNDS = 600
_ROUNDS_PER_TRACK = 20
_HOTTEST = 0.5
_COLDEST = 0.005


def plan_set(catalogue: Catalogue, rows: np.ndarray, arc: str) -> np.ndarray:
    """These rows (tracks,) in a good order for one of ARCS. The same tracks always give the same order."""
    rows = np.unique(rows)
    if arc not in ARCS:
        raise MacrovizError(f"there is no arc called {arc}; choose from {', '.join(ARCS)}")
    if len(rows) > MOST_TRACKS:
        raise MacrovizError(f"a set can have at most {MOST_TRACKS} tracks, and {len(rows):,} were chosen")
    if len(set(catalogue["model"][rows])) > 1:
        raise MacrovizError("these tracks were analysed by different models, which cannot be compared; analyse again")
    if len(rows) < 2:
        return rows
    return rows[_anneal(_mixing_costs(catalogue, rows), _position_costs(catalogue["energy"][rows], ARCS[arc]))]


def _mixing_costs(catalogue: Catalogue, rows: np.ndarray) -> np.ndarray:
    """(before, after). An unknown key or tempo costs half a clash, wherever the track goes."""
    keys, bpm, vectors = (catalogue[name][rows] for name in ("key", "bpm", "vector"))
    steps = np.where((keys == NO_KEY) | (keys == NO_KEY)[:, None], np.nan, KEY_STEPS[keys][:, keys])
    reach = np.abs(tempo_change(bpm[:, None], bpm)) / TEMPO_REACH
    costs = [_CLASH_COST * (gap > 1) + each * gap for gap, each in ((steps, _KEY_STEP_COST), (reach, _TEMPO_COST))]
    return np.nan_to_num(costs, nan=_CLASH_COST / 2).sum(axis=0) + _SOUND_COST * (1 - vectors @ vectors.T)


def _position_costs(energy: np.ndarray, arc: tuple[float, ...]) -> np.ndarray:
    """(position, track). The arc's highest place asks for the set's own highest energy, and so on down."""
    known = energy[np.isfinite(energy)]
    if not arc or not len(known):
        return np.zeros((len(energy), len(energy)))
    heights = np.interp(np.linspace(0, 1, len(energy)), np.linspace(0, 1, len(arc)), arc)
    wanted = np.quantile(known, heights.argsort(kind="stable").argsort() / (len(energy) - 1))
    return _ENERGY_COST * np.nan_to_num((wanted[:, None] - energy) / max(np.ptp(known), _LEAST_ENERGY_RANGE)) ** 2


def _anneal(mixing: np.ndarray, position: np.ndarray) -> np.ndarray:
    count, random = len(mixing), np.random.default_rng(0)
    places = np.arange(count)
    order = best = position.argmin(axis=0).argsort(kind="stable")
    least = np.inf
    for temperature in np.geomspace(_HOTTEST, _COLDEST, _ROUNDS + _ROUNDS_PER_TRACK * count):
        orders = order[_moves(count, random)]
        costs = mixing[orders[:, :-1], orders[:, 1:]].sum(axis=1) + position[places, orders].sum(axis=1)
        if costs.min() < least:
            best, least = orders[costs.argmin()], costs.min()
        # Gumbel noise picks each order with its Boltzmann probability.
        order = orders[(costs - temperature * random.gumbel(size=len(costs))).argmin()]
    return best


def _moves(count: int, random: np.random.Generator) -> np.ndarray:
    """Permutations (_MOVES_AT_ONCE, count), of which the first changes nothing."""
    places = np.arange(count)
    first, last = np.sort(random.integers(count, size=(2, _MOVES_AT_ONCE, 1)), axis=0)
    last[0] = first[0]
    kind = np.arange(_MOVES_AT_ONCE)[:, None] % 3
    length = last - first + 1
    # Half of the carried stretches are single tracks.
    shift = np.where(random.random(length.shape) < 0.5, random.choice([-1, 1]), random.integers(length))
    moved = np.where(kind == 2, first + (places - first + shift) % length, first + last - places)
    is_moved = np.where(kind == 1, (places == first) | (places == last), (places >= first) & (places <= last))
    return np.where(is_moved, moved, places)
