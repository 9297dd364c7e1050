"""The one way in which pyiceberg reaches files: read-only, and inside the storage roots.

pyiceberg's own choice of FileIO obeys the table's properties, which can name any class to load.
"""

from functools import cached_property
from io import BytesIO
from typing import NoReturn

from pyiceberg.io import FileIO, InputFile, OutputFile

from gateway.tables.roots import StorageRoots
from graph_store.errors import Forbidden


class ConfinedFile(InputFile):
    """Read from the disk once, however often it is opened."""

    def __init__(self, roots: StorageRoots, location: str) -> None:
        super().__init__(location)
        self._roots = roots

    @cached_property
    def content(self) -> bytes:
        return self._roots.read(self.location)

    def __len__(self) -> int:
        return len(self.content)

    def exists(self) -> bool:
        return self._roots.resolve(self.location, literal=True).exists()

    def open(self, seekable: bool = True) -> BytesIO:
        return BytesIO(self.content)


class ConfinedFileIO(FileIO):
    def __init__(self, roots: StorageRoots) -> None:
        super().__init__()
        self._roots = roots

    def new_input(self, location: str) -> ConfinedFile:
        return ConfinedFile(self._roots, location)

    def new_output(self, location: str) -> NoReturn:
        raise Forbidden(f"The gateway never writes to an Iceberg table: {location}")

    def delete(self, location: str | InputFile | OutputFile) -> NoReturn:
        raise Forbidden("The gateway never deletes from an Iceberg table.")
