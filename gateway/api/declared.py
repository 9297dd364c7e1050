"""Checks the text that users declare, as that of events is checked on the way in."""

from gateway.api.arguments import Ref
from gateway.openlineage.documents import SURROGATE
from gateway.openlineage.masking import mask_text
from gateway.settings import Settings
from graph_store.errors import BadInput, LimitExceeded
from graph_store.model import keys

MAX_DESCRIPTION_LENGTH = 65_536


def checked_name(argument: str, text: str, settings: Settings) -> str:
    """A name or a path, with any password in it masked."""
    if not text.strip():
        raise BadInput(f"`{argument}` is empty.")
    _check(argument, text, settings.max_name_length, " (GATEWAY_MAX_NAME_LENGTH)")
    return mask_text(text)


def checked_description(text: str | None) -> str | None:
    _check("description", text or "", MAX_DESCRIPTION_LENGTH)
    return text


def checked_dataset(dataset: Ref, settings: Settings) -> keys.Ref:
    return keys.dataset_ref(
        checked_name("dataset.namespace", dataset.namespace, settings),
        checked_name("dataset.name", dataset.name, settings),
    )


def _check(argument: str, text: str, limit: int, setting: str = "") -> None:
    if len(text) > limit:
        raise LimitExceeded(f"`{argument}` is longer than {limit:,} characters{setting}.")
    if SURROGATE.search(text):
        raise BadInput(f"`{argument}` holds a lone surrogate, which is not Unicode.")
