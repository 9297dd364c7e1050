"""Opens files of events, gzipped or not, and counts how much of them has been read."""

import gzip
import io
import json
import sys
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from gateway.seeding.splitter import Event, Fault, Place, Splitter
from graph_store.errors import SetupError

_STANDARD_INPUT = Path("-")
_GZIP_MAGIC = b"\x1f\x8b"


class Files:
    """The events of several files in turn. A mistyped name stops the command before anything is sent."""

    def __init__(self, paths: Sequence[Path]) -> None:
        for path in paths:
            if path.is_dir():
                raise SetupError(f"{path} is a folder. Name the files in it, such as {path / '*.jsonl'}.")
            if path != _STANDARD_INPUT and not path.exists():
                raise SetupError(f"There is no file {path}.")
        self._paths = paths
        self.size = sum(path.stat().st_size for path in paths) if all(map(Path.is_file, paths)) else None
        """In bytes as stored; None when one of the files is a pipe."""
        self.position = 0

    def __iter__(self) -> Iterator[Event | Fault]:
        for path in self._paths:
            name = "standard input" if path == _STANDARD_INPUT else str(path)
            try:
                yield from self._read(path, name)
            except (OSError, EOFError, UnicodeError, zlib.error) as error:
                yield Fault(Place(name), f"Cannot be read to its end: {error}.")

    def _read(self, path: Path, name: str) -> Iterator[Event | Fault]:
        before = self.position
        piped = path == _STANDARD_INPUT
        with open(sys.stdin.fileno() if piped else path, "rb", closefd=not piped) as file:
            content = _Salvage(gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_MAGIC) else file)
            buffered = io.BufferedReader(content)
            encoding = json.detect_encoding(buffered.peek(4)[:4])
            for item in Splitter(name, io.TextIOWrapper(buffered, encoding, errors="surrogateescape")):
                if self.size is not None:
                    self.position = before + file.tell()
                yield item
        if content.error:
            raise content.error


class _Salvage(io.RawIOBase):
    """Ends the stream where an archive is damaged, so that the events before that point are loaded."""

    def __init__(self, source: io.BufferedIOBase) -> None:
        self._source = source
        self.error: Exception | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return 0 if self.error else self._source.readinto1(buffer)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            self.error = error
            return 0
