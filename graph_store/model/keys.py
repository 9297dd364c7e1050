"""Keys, stamps and slots: the fixed-width hexadecimal strings that name and order all that is stored.

A *key* is a kind digit and 72 bits of a hash of the thing's identity; it is also its public id.
A *stamp* is an event's time, type and content hash, so comparing stamps gives the order of events.
A *position* is a stamp, or a stamp's time and type followed by a key.
A *slot* is a list's id followed by a position. Neo4j stores up to 54 hexadecimal digits inline,
which is what sets these widths.
"""

import time
from enum import StrEnum
from functools import lru_cache
from hashlib import sha256

import msgspec

NAMESPACE = "0"
JOB_VERSION = "1"
DATASET_VERSION = "2"
SCHEMA = "5"
SCHEMA_VERSION = "6"
SWEEP = "9"
JOB = "a"
RUN = "b"
COLUMN = "c"
DATASET = "d"
EVENT = "e"

KEY_WIDTH = 19
TIME_WIDTH = 15
MOMENT_WIDTH = TIME_WIDTH + 1
POSITION_WIDTH = MOMENT_WIDTH + KEY_WIDTH

# Times are microseconds since 1970. These two lie beyond every date.
BEGINNING = -62_135_683_200_000_000
FOREVER = 2**59

# An index allows a key 8 KB, and a character takes up to four bytes.
_INDEXED_LENGTH = 900
_RUN_PREFIX_WIDTH = 7

_pack = msgspec.msgpack.Encoder().encode


class Ref(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """A job, a namespace or one name of a dataset."""

    key: str
    namespace: str
    name: str


class ListOf(StrEnum):
    """The ordered lists. Each is of one subject: a job, a run, a name, a namespace or a text."""

    JOB_RUNS = "0"
    NAMESPACE_RUNS = "1"
    STATE_RUNS = "2"
    CHILD_RUNS = "3"
    READING_RUNS = "4"
    WRITING_RUNS = "5"
    SNAPSHOT_READERS = "6"
    MEASUREMENTS = "8"
    LABELLED = "9"
    OWN_EVENTS = "a"
    RUN_EVENTS = "b"
    NAMESPACE_EVENTS = "c"
    VERSIONS = "d"
    SNAPSHOT_VERSIONS = "f"

    def of(self, key: str) -> str:
        return self + key[1:]

    def of_text(self, *parts: str) -> str:
        return key_of(self, *parts)


ALL_EVENTS = EVENT * KEY_WIDTH


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()[: KEY_WIDTH - 1]


def key_of(kind: str, *identity: object) -> str:
    return kind + digest(_pack((kind, identity)))


@lru_cache(maxsize=8192)
def job_ref(namespace: str, name: str) -> Ref:
    return Ref(key_of(JOB, namespace, name), namespace, name)


@lru_cache(maxsize=8192)
def dataset_ref(namespace: str, name: str) -> Ref:
    return Ref(key_of(DATASET, namespace, name), namespace, name)


@lru_cache(maxsize=8192)
def namespace_key(name: str) -> str:
    return key_of(NAMESPACE, name)


def run_key(job: str, run_id: str) -> str:
    return run_id_prefix(run_id) + key_of(RUN, job, run_id)[_RUN_PREFIX_WIDTH:]


def run_id_prefix(run_id: str) -> str:
    """Starts the keys of all runs with this id, and of one in 16 million others, so finds them by it."""
    return key_of(RUN, run_id)[:_RUN_PREFIX_WIDTH]


def column_key(card: str) -> str:
    """A column's *card* is its dataset's key and then its name. Only a long one needs a hash."""
    if len(card) < _INDEXED_LENGTH:
        return card
    return card[:_INDEXED_LENGTH] + digest(card[KEY_WIDTH:].encode())


def label_list(kind: str, label: str, text: str) -> str:
    """The list of the jobs or datasets that have a `tag` or an `owner`."""
    return ListOf.LABELLED.of_text(kind, label, text)


def now() -> int:
    return time.time_ns() // 1000


def encode_time(at: int) -> str:
    return f"{at - BEGINNING:015x}"


def time_of(position: str) -> int:
    return int(position[:TIME_WIDTH], 16) + BEGINNING


def sort_key(ref: Ref) -> str:
    """Orders by name, then namespace."""
    return f"{ref.name[:_INDEXED_LENGTH]}\0{ref.namespace[:_INDEXED_LENGTH]}\0{ref.key}"
