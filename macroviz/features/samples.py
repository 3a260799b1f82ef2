"""Arrays of samples as callers hold them, and their scale."""

from reprlib import repr as short_repr

import numpy as np

from macroviz.errors import AudioError
from macroviz.limits import MAX_CHANNELS

_LARGEST_FLOAT = 1e5  # Above 16-bit values that were cast to float without scaling; anything larger is damage.
_LARGEST_UNSCALED = 2.0**32  # Of 32-bit values that were cast likewise.
_MOSTLY = 0.25  # Damage touches a smaller share of a block than this, and a wrong scale a larger one.
_LEAST_TO_JUDGE = 64  # Samples in a block.
_DEPTHS_BITS = (16, 24, 32, 64)
_LEAST_SOUND = 256  # Integers that stay below this are near silence at any depth.


def as_frames(samples: object) -> np.ndarray:
    """Samples (frames,) or (frames, channels), checked, as (frames, channels)."""
    wanted = "samples must be numbers, (frames,) or (frames, channels)"
    try:
        block = np.asarray(samples)
    except (TypeError, ValueError, RuntimeError) as error:  # Rows of unequal length, or a tensor that stays put.
        raise AudioError(f"{wanted}, and this {type(samples).__name__} does not make such an array") from error
    if block.ndim == 0:
        raise AudioError(f"{wanted}, not {' '.join(short_repr(samples).split())}")
    if block.ndim > 2 or block.dtype.kind not in "fiu":
        raise AudioError(f"{wanted}, not {block.dtype} {block.shape}")
    if block.ndim == 2 and not 1 <= block.shape[1] <= MAX_CHANNELS:
        raise AudioError(f"samples must be (frames, channels) with 1 to {MAX_CHANNELS} channels, not {block.shape}")
    return block[:, None] if block.ndim == 1 else block


def as_floats(block: np.ndarray, bits: int | None = None) -> np.ndarray:
    """float32 of the same shape, with full scale at 1 and damage silenced. Integers fill their type, or `bits`."""
    if block.dtype.kind != "f":
        half_range = 2.0 ** ((bits or 8 * block.dtype.itemsize) - 1)
        return (block / half_range - (block.dtype.kind == "u")).astype(np.float32)
    block = block.astype(np.promote_types(block.dtype, np.float32), copy=False)
    if not -_LARGEST_FLOAT <= block.min(initial=0) <= block.max(initial=0) <= _LARGEST_FLOAT:
        sizes = np.abs(block)
        if block.size >= _LEAST_TO_JUDGE and np.mean((sizes > _LARGEST_FLOAT) & (sizes <= _LARGEST_UNSCALED)) > _MOSTLY:
            raise AudioError("these floats have the size of 24- or 32-bit integers; scale them to lie within -1 and 1")
        block = np.where(sizes <= _LARGEST_FLOAT, block, 0)
    return block.astype(np.float32, copy=False)


def is_wide_integer(block: np.ndarray) -> bool:
    return block.dtype.kind in "iu" and block.dtype.itemsize >= 4


class Depth:
    """How many bits the sound in wide integers really has. Lists and sums make 64-bit integers of 16-bit sound."""

    def __init__(self) -> None:
        self.frames = 0
        self._type_bits = 0
        self._peak = 0
        self._uses_low_byte = False

    def add(self, block: np.ndarray) -> None:
        """`block` is (frames, channels), of wide integers."""
        self.frames += len(block)
        self._type_bits = 8 * block.dtype.itemsize
        self._peak = max(self._peak, -int(block.min(initial=0)), int(block.max(initial=0)))
        self._uses_low_byte = self._uses_low_byte or bool(int(np.bitwise_or.reduce(block, axis=None)) & 0xFF)

    @property
    def bits(self) -> int:
        """The least usual depth that holds all samples so far, with a bit to spare for the sum of two channels."""
        if not self._uses_low_byte:  # Sound cards and decoders shift their samples to the top of the type.
            return self._type_bits
        return next(bits for bits in _DEPTHS_BITS if self._peak <= 2**bits)

    def check_audible(self) -> None:
        """Raises if there has been sound that, at the scale of its type, would be taken for silence."""
        if self._peak >= _LEAST_SOUND and self.bits <= self._type_bits // 2:
            raise AudioError(
                f"these {self._type_bits}-bit integers reach only {self._peak}, so they would read as silence; "
                f"if the sound has {self.bits} bits, divide it by {2 ** (self.bits - 1)}"
            )
