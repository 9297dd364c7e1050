"""The caller of a request."""

from dataclasses import dataclass
from enum import Enum


class Role(Enum):
    READER = "reader"
    PRODUCER = "producer"
    EDITOR = "editor"
    ADMIN = "admin"


@dataclass(frozen=True)
class Viewer:
    name: str | None  # None on an open gateway
    role: Role


ANYONE = Viewer(None, Role.ADMIN)
