"""Tells a corrupt Parquet file by its two ends, without reading what lies between."""

import os

_MAGIC = (b"PAR1", b"PARE")  # The second marks an encrypted footer.
_FRAME_BYTES = 12


def is_corrupt(descriptor: int, size: int) -> bool:
    """A sound file has the magic at both ends, and before the last a footer length that fits."""
    if size <= _FRAME_BYTES:
        return True
    tail = os.pread(descriptor, 8, size - 8)
    footer = int.from_bytes(tail[:4], "little")
    fits = 0 < footer <= size - _FRAME_BYTES
    return not (fits and tail[4:] in _MAGIC and os.pread(descriptor, 4, 0) in _MAGIC)
