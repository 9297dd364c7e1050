"""The limits on an uploaded schema, and the form of a complaint about one."""

from graph_store.errors import BadInput

MAX_BYTES = 8 * 2**20
MAX_JSON_DEPTH = 200
MAX_DEPTH = 50
MAX_FIELDS = 50_000
MAX_NAME_LENGTH = 4096
MAX_FLATTENED_CHARACTERS = 16_000_000
MAX_PRECISION = 38

TOO_LARGE = f"The schema is larger than the limit of {MAX_BYTES // 2**20} MB."

Place = int | str
"""Where something is in an upload: a line number or a JSON path."""


class Fault(BadInput):
    """Something wrong at one place in an upload."""

    def __init__(self, place: Place, cause: str) -> None:
        super().__init__(f"Line {place}: {cause}." if isinstance(place, int) else f"At {place}: {cause}.")


def shorten(text: str, length: int = 60) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def quote(value: object) -> str:
    """A piece of an upload, fit to be put in a message."""
    return shorten(repr(value))


def check_extent(place: Place, depth: int, fields: int = 0) -> None:
    """Refuses a field that lies too deep, or that is one too many."""
    if depth > MAX_DEPTH:
        raise Fault(place, f"fields are nested more than {MAX_DEPTH} levels deep")
    if fields > MAX_FIELDS:
        raise Fault(place, f"the schema expands to more than {MAX_FIELDS:,} fields")
