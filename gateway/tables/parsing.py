"""One error for a table's log file that cannot be decoded."""

from collections.abc import Iterator
from contextlib import contextmanager

from graph_store.errors import BadInput, GatewayError


@contextmanager
def parsing(kind: str, location: object) -> Iterator[None]:
    """Decoders raise all manner of errors on damaged bytes. Those of the file system pass through."""
    try:
        yield
    except GatewayError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno is not None:
            raise
        cause = " ".join(str(error).split())[:300] or type(error).__name__
        raise BadInput(f"Cannot read the {kind} {location}: {cause}.") from error
