"""The storage roots: the folders inside which the gateway may look at files."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from gateway.tables.folder import Folder
from graph_store.errors import BadInput, Forbidden, NotFound, SetupError

_URI = re.compile(r"(?P<scheme>[A-Za-z][A-Za-z0-9+.-]*):(?://(?P<host>[^/]*))?(?P<path>.*)", re.DOTALL)


def local_path(location: str, *, literal: bool = False) -> str:
    """The absolute path that a path or `file:` URI names.

    `literal` leaves percent signs alone, as Iceberg does with the locations in its metadata.
    """
    path = location
    if uri := _URI.fullmatch(location):
        if uri["scheme"].lower() != "file":
            raise BadInput(
                f"The scheme '{uri['scheme']}' of {location} is not supported: "
                "the gateway reads only local or mounted folders, named by a path or a file: URI."
            )
        if (uri["host"] or "localhost").lower() != "localhost":
            raise BadInput(f"{location} names the host '{uri['host']}'. A local folder is file:///PATH.")
        path = uri["path"] if literal else unquote(uri["path"])
    if not path.startswith("/") or "\0" in path:
        raise BadInput(f"{location!r} is not an absolute path or a file: URI.")
    return path


class StorageRoots:
    def __init__(self, paths: Iterable[str | Path]) -> None:
        self.paths = tuple(Path(os.path.realpath(os.path.expanduser(path))) for path in paths)
        if self.paths and os.name != "posix":
            raise SetupError("Storage roots need Linux or macOS.")
        for path in self.paths:
            if not os.path.isdir(path):
                raise SetupError(f"The storage root {path} is not a folder.")

    def require_any(self) -> None:
        if not self.paths:
            raise Forbidden(
                "The gateway may not look at files, as it has no storage root. "
                "Start it with `lineage-gateway serve --storage-root DIR`, or set GATEWAY_STORAGE_ROOTS."
            )

    def resolve(self, location: str | Path, *, literal: bool = False) -> Path:
        """The real path of a location, which need not exist but must lie inside a root."""
        self.require_any()
        path = Path(os.path.realpath(local_path(str(location), literal=literal)))
        # At a loop of links realpath gives up, and leaves the links after it unresolved.
        if not self.holds(path) or os.path.realpath(path) != str(path):
            raise Forbidden(
                f"{location} is outside the storage roots, once links and '..' are resolved. "
                "Add its folder with `serve --storage-root DIR`."
            )
        return path

    def holds(self, real_path: Path) -> bool:
        return any(real_path.is_relative_to(root) for root in self.paths)

    def exists(self, location: str | Path) -> bool | None:
        """None where the gateway may not look: outside the roots, or without permission."""
        try:
            self.resolve(location).stat()
        except (BadInput, Forbidden, PermissionError):
            return None
        except OSError:
            return False
        return True

    def open_folder(self, location: str | Path) -> Folder:
        root, relative = self._split(self.resolve(location))
        try:
            with Folder.at(root) as folder:
                return folder.folder(relative)
        except (FileNotFoundError, NotADirectoryError):
            raise NotFound(f"There is no folder at {location}.") from None

    def read(self, location: str | Path) -> bytes:
        """The content of a file, whose location is taken literally."""
        root, relative = self._split(self.resolve(location, literal=True))
        with Folder.at(root) as folder:
            return folder.read(relative)

    def _split(self, path: Path) -> tuple[Path, str]:
        root = next(root for root in self.paths if path.is_relative_to(root))
        return root, str(path.relative_to(root))
