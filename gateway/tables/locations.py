"""Which folder a dataset's names say that it lies in."""

import re
from collections.abc import Sequence

from graph_store.errors import BadInput
from graph_store.model.keys import Ref

_FILE_NAMESPACE = re.compile(r"file(?::(?://(?P<host>[^/]*))?/?)?", re.IGNORECASE)


def file_location(ref: Ref) -> str | None:
    """The path of a `file` name. One on another host stays a URI, to be refused as such."""
    namespace = _FILE_NAMESPACE.fullmatch(ref.namespace)
    if not namespace or not ref.name.startswith("/"):
        return None
    host = (namespace["host"] or "localhost").lower()
    return ref.name if host == "localhost" else f"file://{host}{ref.name}"


def folder_named(asked: Ref, names: Sequence[Ref]) -> str:
    """That of the name that was asked for, else that of the dataset's only `file` name."""
    if own := file_location(asked):
        return own
    match sorted({location.rstrip("/") or "/" for location in filter(None, map(file_location, names))}):
        case [only]:
            return only
        case []:
            raise BadInput(
                f"The dataset {asked.name!r} is in {asked.namespace!r}, and the gateway reads only local or "
                "mounted folders. It has no `file` name: register it with such a folder as its publish path."
            )
        case several:
            raise BadInput(
                f"The dataset {asked.name!r} has more than one folder: {', '.join(several[:10])}. "
                "Ask for it by the name of the one to clean, or register that as its publish path."
            )
