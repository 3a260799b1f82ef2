"""Keeping the secrets in addresses out of everything that is shown or stored."""

import re

HIDDEN = "***"

# People do not escape the slashes in their passwords.
_LOGIN = re.compile(
    r"""^((?:[\w+.-]+:/+)?+)
        (?: [^/:\[]* : (?!\d*(?:[/?\#]|$)) .* @                     # What follows the colon is no port.
          | [^/:\[.]* : \d+ [/?\#] [^@]* @ (?=[\w-]+\.[\w.-]+[:/])  # It could be, but the host comes later.
          | [^/?\#]* @ )""",
    re.DOTALL | re.VERBOSE,
)
_QUERY_START = re.compile(r"(?=[?#])")
_QUERY_FIELD = re.compile(r"(?<=[?#&])(?:([\w.\[\]%-]{1,40})=(?=[^=]))?[^&]+")
# A key can go by any name, so a value is shown only if it is short and its name is one that chooses a stream.
_STREAM_CHOICE = re.compile(
    r"(?:s?id|stream_?id|station_?id)=\d{1,7}"
    r"|(?:bitrate|br|ch|channel|codec|ext|file|format|genre|lang|mount|mp|nocache|port|quality|station|stream|type)"
    r"=[\w./-]{1,24}",
    re.IGNORECASE,
)
_PATH_FIELD = re.compile(r"(?<==)[^/;]+")  # As in /token=abc/live.m3u8 and /live;jsessionid=abc.
_ADDRESS = re.compile(
    r"""(?: \b (?: [a-z][a-z0-9+.-]{1,15}:// | https?:[/\\] )       # A Path folds the two slashes into one.
            (?: [^\s/:@]{1,200} : (?![\d\s]) [^\n/@]{0,200} @ )?     # A password may hold spaces.
          | (?<![^\s'"(])                                            # With no scheme, a host and a login or a query.
            (?= [\w.-]{1,200} : [^\s@]{1,200} @ [\w-]+ (?: (?:\.[\w-]+)+ / | [\w.-]{0,200} :\d )
              | [\w-]{1,63} (?:\.[\w-]{1,63}){1,8} (?::\d+)? / [^\s?]{0,500} \? [\w-]+ = ) )
        \S* [^\s'":,.;)>]""",
    re.IGNORECASE | re.VERBOSE,
)


def public_url(url: str) -> str:
    """One whole address without its user and password, and with HIDDEN for every value that could be a key."""
    place, *query = _QUERY_START.split(_LOGIN.sub(r"\1", url.strip()), maxsplit=1)
    return _PATH_FIELD.sub(HIDDEN, place) + _QUERY_FIELD.sub(_public_field, "".join(query))


def redacted(text: str) -> str:
    """Any text, such as a library's message or a traceback, with each address in it made public."""
    return _ADDRESS.sub(lambda address: public_url(address[0]), text)


def _public_field(field: re.Match[str]) -> str:
    if _STREAM_CHOICE.fullmatch(field[0]):
        return field[0]
    return f"{field[1]}={HIDDEN}" if field[1] else HIDDEN
