"""What is accepted, from files, devices, stations, arrays and options alike."""

from macroviz.errors import AudioError

MIN_RATE_HZ = 4_000
MAX_RATE_HZ = 768_000
MAX_CHANNELS = 64
MOST_OSC_OFFSET_MS = 1000  # Either way.


def check_format(name: str, sample_rate: float, channels: int) -> None:
    """Raises an AudioError about `name` unless its rate in Hz and its channel count are within the limits."""
    if not MIN_RATE_HZ <= sample_rate <= MAX_RATE_HZ:
        raise AudioError(f"{name}: its sample rate of {sample_rate} Hz is outside {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz")
    if not 1 <= channels <= MAX_CHANNELS:
        raise AudioError(f"{name}: has {channels} channels, and the limit is {MAX_CHANNELS}")
