"""Other people's text, made harmless. Every layer may import this."""

import re

# Control characters, line and paragraph separators, and the surrogates that stand for undecodable bytes in a path.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]+")


def one_line(text: str) -> str:
    """Text that cannot start a new line or field, or steer a terminal."""
    return _UNPRINTABLE.sub(" ", text)
