"""Failures of the file system, put in a user's words."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graph_store.errors import SetupError


def disk_full(folder: Path) -> SetupError:
    return SetupError(f"The disk that holds {folder} is full. Free some space there and try again.")


@contextmanager
def writing_to(folder: Path, setting: str) -> Iterator[None]:
    """Turns an OSError into a SetupError that names the setting by which `folder` is chosen."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise disk_full(folder) from None
        raise SetupError(
            f"Cannot use {error.filename or folder}: {error.strerror}. "
            f"Set {setting} to a folder that you can write to."
        ) from None
