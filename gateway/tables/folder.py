"""An open folder, below which no link is followed, even one that is put there while we work."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from graph_store.errors import BadInput


@contextmanager
def file_errors(doing: str) -> Iterator[None]:
    """Turns what the operating system refuses into an error for the user."""
    try:
        yield
    except OSError as error:
        raise BadInput(f"Cannot {doing}: {describe(error)}.") from error


def describe(error: OSError) -> str:
    cause = error.strerror or str(error)
    if error.errno in (errno.ELOOP, errno.ENOTDIR):
        cause = "a link or a file is in the way, and links are not followed"
    return f"{cause} ({error.filename})" if error.filename else cause


class Folder:
    """Paths given to its methods are relative, and are opened one name at a time."""

    def __init__(self, path: Path, descriptor: int) -> None:
        self.path = path
        self.descriptor = descriptor

    @classmethod
    def at(cls, path: Path) -> Self:
        return cls(path, os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.descriptor)

    def folder(self, relative: str, *, create: bool = False) -> "Folder":
        names = self._names_in(relative)
        current = Folder(self.path, os.dup(self.descriptor))
        for name in names:
            with current as parent:
                if create:
                    with suppress(FileExistsError):
                        os.mkdir(name, dir_fd=parent.descriptor)
                        parent.sync()
                current = Folder(parent.path / name, parent.open(name, os.O_RDONLY | os.O_DIRECTORY))
        return current

    @contextmanager
    def parent_of(self, relative: str, *, create: bool = False) -> Iterator[tuple["Folder", str]]:
        """The folder that holds a path, and the path's last name."""
        *above, name = self._names_in(relative) or ["."]
        with self.folder("/".join(above), create=create) as parent:
            yield parent, name

    def open(self, name: str, flags: int) -> int:
        """A descriptor for an entry of this very folder. A named pipe does not make it wait."""
        try:
            return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666, dir_fd=self.descriptor)
        except OSError as error:
            error.filename = str(self.path / name)
            raise

    def read(self, relative: str) -> bytes:
        with self.parent_of(relative) as (parent, name):
            descriptor = parent.open(name, os.O_RDONLY)
        try:
            if not stat.S_ISREG(os.fstat(descriptor).st_mode):
                raise BadInput(f"{self.path / relative} is not a regular file.")
            with open(descriptor, "rb", closefd=False) as file:
                return file.read()
        finally:
            os.close(descriptor)

    def replace(self, name: str, content: bytes) -> None:
        """Writes a file so that a crash leaves either the old content or the new."""
        draft = f"{name}.{os.urandom(4).hex()}.tmp"
        with open(self.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.rename(draft, name, src_dir_fd=self.descriptor, dst_dir_fd=self.descriptor)
        self.sync()

    def names(self, relative: str = "") -> list[str]:
        """The entries of a folder; none if it is absent."""
        try:
            with self.folder(relative) as folder:
                return sorted(os.listdir(folder.descriptor))
        except FileNotFoundError:
            return []

    def status(self, relative: str) -> os.stat_result | None:
        """None if nothing is there."""
        try:
            with self.parent_of(relative) as (parent, name):
                return os.stat(name, dir_fd=parent.descriptor, follow_symlinks=False)
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENAMETOOLONG):
                return None
            raise

    def sync(self) -> None:
        try:
            os.fsync(self.descriptor)
        except OSError as error:
            if error.errno != errno.EINVAL:  # Some network file systems cannot sync a folder.
                raise

    def _names_in(self, relative: str) -> list[str]:
        names = [name for name in relative.split("/") if name not in ("", ".")]
        if relative.startswith("/") or ".." in names or "\0" in relative:
            raise BadInput(f"The path {relative!r} leads out of {self.path}.")
        return names
