"""The one table of the file formats that are read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Format:
    """What a container is called in file names, and what can be believed of it."""

    suffixes: str
    exact: bool = False  # A seek lands on the very sample, so a fast reading can hand over to a careful one.
    tells_length: bool = False  # Its duration is written in it. FFmpeg guesses that of the others.
    bare: bool = False  # Frames with no timestamps: FFmpeg counts them to tell the time.
    broadcast: bool = False  # It can be saved from the middle of a stream, so its timestamps may jump.
    restarts: bool = False  # Files that were joined end to end decode as one, but each counts its time from 0.
    unframed: bool = False  # No sizes are written, so FFmpeg gathers bytes until it meets the next frame.


# By FFmpeg's name. Only demuxers that read nothing but their own bytes: others let a text file name further files
# and addresses. Suffixes that other programs use too (.ts, .mts) are left out, so that the content decides.
FORMATS = {
    "aac": Format("aac aacp adts", exact=True, bare=True),
    "ac3": Format("ac3", bare=True, unframed=True),
    "aiff": Format("aif aifc aiff afc", exact=True),
    "amr": Format("amr awb"),
    "ape": Format("ape", tells_length=True),
    "asf": Format("asf wma wmv"),
    "au": Format("au snd"),
    "avi": Format("avi divx"),
    "caf": Format("caf"),
    "dsf": Format("dsf", tells_length=True),
    "dts": Format("dts", bare=True, unframed=True),
    "dtshd": Format("dtshd"),
    "eac3": Format("eac3 ec3", bare=True, unframed=True),
    "flac": Format("flac", exact=True, tells_length=True, restarts=True, unframed=True),
    "flv": Format("flv", tells_length=True, broadcast=True),
    "iff": Format("dff 8svx"),
    "loas": Format("latm loas", bare=True, unframed=True),
    "matroska": Format("mka mkv weba webm", tells_length=True, broadcast=True),
    "mlp": Format("mlp", unframed=True),
    "mov": Format("3g2 3ga 3gp alac f4a f4v m4a m4b m4r m4v mov mp4", exact=True, tells_length=True),
    "mp3": Format("m2a mp1 mp2 mp3 mpa mpga", exact=True, bare=True, unframed=True),
    "mpc": Format("mp+ mpc", tells_length=True),
    "mpc8": Format("mpc", tells_length=True),
    "mpeg": Format("aob mpeg mpg vob", broadcast=True),
    "mpegts": Format("m2t m2ts", broadcast=True),
    "nistsphere": Format("sph"),
    "ogg": Format("oga ogg ogm ogv ogx opus spx", broadcast=True),
    "oma": Format("aa3 oma"),
    "rm": Format("ra rm rmvb", tells_length=True),
    "shn": Format("shn"),
    "tak": Format("tak", tells_length=True),
    "truehd": Format("thd", unframed=True),
    "tta": Format("tta", tells_length=True),
    "voc": Format("voc"),
    "w64": Format("w64"),
    "wav": Format("bwf rf64 wav wave", exact=True),
    "wv": Format("wv", tells_length=True),
}
AUDIO_SUFFIXES = frozenset(f".{suffix}" for form in FORMATS.values() for suffix in form.suffixes.split())
