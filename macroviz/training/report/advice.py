"""What would make a model better, in plain sentences."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice

from macroviz.training.report.results import Results, Scorecard

GOOD_RECALL = 0.75
POOR_RECALL = 0.5
_MUTUAL_MISTAKE = 0.15  # In each direction.
_ONE_WAY_MISTAKE = 0.25
_ARTISTS_TO_HOLD_OUT = 4  # With fewer, a genre is held out by track.
_ENOUGH_ARTISTS = 15
_MOST_MIX_UPS = 2  # For the genres, and again for the styles.
_MOST_NAMES = 4


def advice(results: Results) -> list[str]:
    """One sentence or more: first about the genres, and then about the styles."""
    lines = [*_about(results.genres, "genre"), *(_about(results.styles, "style") if results.styles else ())]
    return lines or ["Nothing stands out as a fault. Tracks by more artists are what helps most."]


def _about(card: Scorecard, kind: str) -> Iterator[str]:
    mix_ups = sorted(_mix_ups(card), reverse=True)
    yield from (line for _, line, _ in islice(mix_ups, _MOST_MIX_UPS))
    explained = {row for _, _, rows in mix_ups for row in rows}
    worst_first = card.recalls.argsort(kind="stable").tolist()
    if vague := [row for row in worst_first if card.recalls[row] < POOR_RECALL and row not in explained]:
        yield (
            f"The mistakes for {_listed(card, vague)} are many, and spread over several {kind}s. "
            "Keep to the most typical tracks, or split what holds several sounds."
        )
    weak = [row for row in worst_first if card.recalls[row] < GOOD_RECALL]
    if thin := [row for row in weak if _ARTISTS_TO_HOLD_OUT <= card.artists[row] < _ENOUGH_ARTISTS]:
        yield f"Add tracks by other artists to {_listed(card, thin)}. New artists help more than new tracks."
    if few := [row for row in worst_first if 0 < card.artists[row] < _ARTISTS_TO_HOLD_OUT]:
        yield (
            f"Add artists to {_listed(card, few)}. With fewer than {_ARTISTS_TO_HOLD_OUT}, a {kind} is tested on "
            "artists that it has learned, and will do worse on others."
        )


def _mix_ups(card: Scorecard) -> Iterator[tuple[float, str, tuple[int, ...]]]:
    """How much each costs, its sentence, and the rows that it accounts for."""
    titles, shares = card.titles, card.shares
    for pair in combinations(range(len(titles)), 2):
        loser, winner = pair if shares[pair[0]][pair[1]] >= shares[pair[1]][pair[0]] else pair[::-1]
        lost, returned = shares[loser][winner], shares[winner][loser]
        if returned >= _MUTUAL_MISTAKE:
            line = f"{titles[loser]} and {titles[winner]} are often taken for each other. "
            line += "Merge them if they are one sound to you, or leave out the tracks that lie between."
            yield lost + returned, line, pair
        elif lost >= _ONE_WAY_MISTAKE:
            line = f"{titles[loser]} is taken for {titles[winner]} {lost:.0%} of the time. "
            yield lost + returned, line + "Look for misfiled tracks, and add typical ones.", (loser,)


def _listed(card: Scorecard, rows: Sequence[int]) -> str:
    names = [card.titles[row] for row in rows[:_MOST_NAMES]]
    names += [f"{len(rows) - _MOST_NAMES} more"] * (len(rows) > _MOST_NAMES)
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
