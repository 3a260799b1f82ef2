"""Times as people read them, and other people's text made harmless for where it is going."""

import re
from datetime import datetime

from macroviz.text import one_line


def clock(seconds: float) -> str:
    """`5:19`, or `1:05:19` from an hour on."""
    minutes, rest = divmod(int(max(seconds, 0)), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


def time_of_day(unix_time: float) -> str:
    return datetime.fromtimestamp(unix_time).strftime("%H:%M:%S")


def csv_cell(text: str) -> str:
    """A CSV field that a spreadsheet shows as text: an apostrophe goes before what it would run as a formula."""
    text = one_line(text)
    if text.lstrip().startswith(("=", "+", "-", "@")):
        text = f"'{text}"
    # Semicolons too: they separate fields in spreadsheets set to many European languages.
    return '"{}"'.format(text.replace('"', '""')) if re.search('[",;]', text) else text
