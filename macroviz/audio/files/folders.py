"""Finding the music in a folder."""

import os
import re
from collections import deque
from collections.abc import Callable, Collection
from pathlib import Path

from macroviz.audio.files.formats import AUDIO_SUFFIXES

Tell = Callable[[str], None]

# A leading dot proves nothing: there are `.38 Special` and `...And Justice for All`.
_SYSTEM_NAME = re.compile(
    r"\._.*|__macosx|\.(trash(es|-\d+)?|spotlight-v100|fseventsd|temporaryitems|documentrevisions-v100|apple\w+)"
    r"|\$recycle\.bin|recycle[rd]|system volume information|lost\+found|@eadir|[#@]recycle|[#.]snapshots?|\.@__thumb"
    r"|\.(git|hg|svn|venv|cache|config|local|thumbnails|zfs|sync|stfolder|stversions|dropbox\.cache)|\.trashed-\d+-.*",
    re.IGNORECASE,
)
_NEVER_MUSIC = re.compile(r"\.(jpe?g|png|gif|bmp|webp|pdf|txt|nfo|log|lrc|cue|m3u8?|pls|csv|json|xml|html?|ini|db)")
_CANNOT_BE_READ = (
    (re.compile(r".*\.(m4p|aax?|aaxc)"), "is copy-protected"),
    (re.compile(r".*\.(midi?|kar|mod|xm|it|s3m|sid|nsf|spc|vg[mz])"), "holds notes for a synthesiser, not sound"),
    (re.compile(r".*\.(ofr|ofs|la|vqf)"), "is in a format that cannot be decoded"),
)
_NOT_YET_HERE = re.compile(r"\.(part|partial|crdownload|download|opdownload|!qb|!ut|icloud)")
# How audio begins, for files whose names do not tell. The last two are MPEG audio and an MPEG transport stream.
_AUDIO_START = re.compile(
    rb"ID3[\2-\4]|fLaC|OggS\0|(RIFF|RF64)....WAVE|FORM....AIF[FC]|....ftyp(M4[AB] |mp4[12]|isom|dash)|\x1aE\xdf\xa3"
    rb"|wvpk|MAC .\x0f|caff\0|0&\xb2u\x8ef|\xff[\xf1-\xf3\xf9-\xfd]|.{0,191}(G[\0-\x1f@-_].[\x10-?].{184}(....)?){5}",
    re.DOTALL,
)
_START_BYTES = 1200


def is_system_name(name: str) -> bool:
    """Whether a file or folder of this name is a system's own, such as a bin, an index or a resource fork."""
    return bool(_SYSTEM_NAME.fullmatch(name))


def find_audio(folder: Path, left_out: Tell = lambda line: None, *, also: Collection[str] = ()) -> list[Path]:
    """The audio files in and below `folder`, sorted, with any files whose suffix is in `also`.

    `left_out` is given a line for each thing that looks like music, or may hold some, and is not taken.
    Links are followed, and no folder is read twice.
    """
    found = []
    visited: set[str] = set()
    top = Path(os.path.realpath(folder))
    waiting = deque([folder])
    while waiting:
        parent = waiting.popleft()
        real = os.path.realpath(parent)
        if real in visited or Path(real) in top.parents:
            continue
        visited.add(real)
        for entry in _entries(parent, left_out):
            path = parent / entry.name
            try:
                if entry.is_symlink():
                    entry.stat()
                if not entry.is_dir():
                    if entry.is_file() and (path.suffix.lower() in also or _is_music(path, left_out)):
                        found.append(path)
                elif entry.is_symlink():
                    waiting.append(path)  # Last, so that a folder that is here twice goes by its own name.
                else:
                    waiting.appendleft(path)
            except OSError as error:
                if not _NEVER_MUSIC.fullmatch(path.suffix.lower()):
                    cause = "is a link that leads nowhere" if entry.is_symlink() else "cannot be read"
                    left_out(f"{path}: {cause}: {error.strerror}")
    return sorted(found)


def _entries(folder: Path, left_out: Tell) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted((entry for entry in entries if not is_system_name(entry.name)), key=lambda entry: entry.name)
    except OSError as error:
        left_out(f"{folder}: the folder cannot be read: {error.strerror}")
        return []


def _is_music(path: Path, left_out: Tell) -> bool:
    suffix = path.suffix.lower()
    if suffix in AUDIO_SUFFIXES:
        return True
    if _NEVER_MUSIC.fullmatch(suffix):
        return False
    for pattern, cause in _CANNOT_BE_READ:
        if pattern.fullmatch(suffix):
            left_out(f"{path}: {cause}")
            return False
    is_renamed_audio = Path(path.stem).suffix.lower() in AUDIO_SUFFIXES  # As `song.mp3.part` is.
    if _NOT_YET_HERE.fullmatch(suffix):
        if is_renamed_audio or _starts_as_audio(path):
            left_out(f"{path}: has not been downloaded in full")
        return False
    return _starts_as_audio(path)


def _starts_as_audio(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_AUDIO_START.match(file.read(_START_BYTES)))
