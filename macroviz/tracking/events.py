"""Things that happen at one moment."""

from dataclasses import dataclass, fields
from typing import Any, Literal


@dataclass(frozen=True, slots=True)
class Event:
    """`time` is when it was noticed. It and `began` are in seconds, on the readings' clock.

    - transition: from the genre or state `before` to `after`; the change started at `began`.
    - style: the same, from one style to another.
    - track: the track with this `number` started at `began`.
    - character: a sustained move of the dot that started at `began`; `text` is "less groovy", "rougher"...
    - title: `text` is what a station or a queue says is playing.
    - marker: the user marked this moment.
    - status: news of the source. `status` is one word (`notice` when nothing changes) and `text` explains.
    """

    type: Literal["transition", "style", "track", "character", "title", "marker", "status"]
    time: float
    began: float | None = None
    before: str | None = None
    after: str | None = None
    status: str | None = None
    text: str | None = None
    number: int | None = None

    def to_json(self) -> dict[str, Any]:
        """As JSON lines have it: without its empty fields, and with `from` and `to`."""
        values = {key: getattr(self, name) for name, key in _JSON_KEYS.items()}
        return {key: value for key, value in values.items() if value is not None}

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Event":
        found: dict[str, Any] = {name: values.get(key) for name, key in _JSON_KEYS.items()}
        return cls(**found)


_JSON_KEYS = {field.name: field.name for field in fields(Event)} | {"before": "from", "after": "to"}
