"""Loading PortAudio, which may be missing and whose clean-up may never return."""

import atexit
import ctypes
from typing import Any

from macroviz.errors import AudioError


def load() -> Any:
    """The `sounddevice` module."""
    try:
        import sounddevice
    except OSError as error:
        raise AudioError("PortAudio is not installed (on Debian or Ubuntu: sudo apt install libportaudio2)") from error
    except Exception as error:  # Its own PortAudioError, which a failed import leaves out of reach.
        raise AudioError(f"the sound system is not answering: {error}") from error
    atexit.unregister(sounddevice._exit_handler)  # It hangs for as long as the sound server does.
    ctypes.CDLL(sounddevice._libname)  # Or it is unloaded at exit, under a thread that is stuck inside it.
    return sounddevice


def rescan(sounddevice: Any) -> None:
    """PortAudio only looks for devices when it starts. No stream may be open."""
    while sounddevice._initialized:
        sounddevice._terminate()
    sounddevice._initialize()
