"""The history that one batch adds or amends: raw events, runs, versions, blobs and their list marks."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from graph_store import codec, transitions
from graph_store.blobs import meanings
from graph_store.database import Transaction
from graph_store.model.events import Event, Facet
from graph_store.model.keys import ALL_EVENTS, ListOf, encode_time, namespace_key, now
from graph_store.model.ledger import Page
from graph_store.model.runs import Run
from graph_store.model.statistics import Figures
from graph_store.model.versions import JobVersion, Version
from graph_store.turns import taking_turns
from graph_store.writing.catalog import SAVE, Entry

T = TypeVar("T")

_SAMPLE_BYTES = 2**16

_VERSION_PROPERTIES = """
v.state = row[1], v.slot = row[2], v.snapshot = row[3], v.creator = row[4], v.hasSchema = row[5],
v.written = row[6]
"""
# What a repeat run needs, as one statement. Deleting comes last, as each deleted node slows every later seek.
_WRITE = f"""
{SAVE}
CALL () {{
  UNWIND $marks AS slot
  CREATE (:Mark {{slot: slot}})
}}
CALL () {{
  UNWIND $events AS row
  CREATE (:Mark:Event {{
    slot: row[0], owner: row[1], run: row[2], namespaces: row[3], payload: row[4], receivedAt: $now
  }})
}}
CALL () {{
  UNWIND $runs AS row
  MERGE (r:Run {{key: row[0]}})
  SET r.owner = row[1], r.state = row[2], r.parentJob = row[3], r.jobVersion = row[4]
}}
CALL () {{
  UNWIND $versions AS row
  CREATE (v:Version {{key: row[0]}})
  SET {_VERSION_PROPERTIES}
}}
CALL () {{
  UNWIND $blobs AS row
  MERGE (b:Blob {{key: row[0]}})
  ON CREATE SET b.raw = row[1], b.meaning = row[2]
  ON MATCH SET b.condemned = null
}}
CALL () {{
  UNWIND $pages AS row
  MERGE (p:Page {{slot: row[0]}})
  SET p.state = row[1]
}}
{transitions.NOTE}
CALL () {{
  UNWIND $unmarked AS slot
  MATCH (m:Mark {{slot: slot}})
  WITH collect(m) AS marks
  FOREACH (m IN marks | DELETE m)
}}
"""
_AMEND = f"""
CALL () {{ UNWIND $samples AS row MATCH (e:Entity {{key: row[0]}}) SET e.sample = row[1] }}
CALL () {{
  UNWIND $measurements AS row
  CREATE (:Mark {{slot: row[0], figures: row[1]}})
}}
CALL () {{ UNWIND $restored AS key MERGE (:Version {{key: key}}) }}
CALL () {{
  UNWIND $amended AS row
  MATCH (v:Version {{key: row[0]}})
  SET {_VERSION_PROPERTIES}
}}
CALL () {{
  UNWIND $withdrawn AS key
  MATCH (v:Version {{key: key}})
  DELETE v
}}
CALL () {{
  UNWIND $jobVersions AS row
  MERGE (v:JobVersion {{key: row[0]}})
  SET v.state = row[1],
      v.slot = CASE WHEN v.slot < row[2] THEN v.slot ELSE row[2] END,
      v.pinned = CASE WHEN row[3] IS NULL OR v.pinned < row[3] THEN v.pinned ELSE row[3] END
}}
"""


def version_slot(version: Version) -> str:
    return ListOf.VERSIONS.of(version.name) + version.position


def event_slots(
    stamp: str, owner: str, run: str | None, namespaces: Iterable[str], *, held: bool
) -> list[str]:
    """An event's slot in each list but that of all events, which is on its own node."""
    lists = [ListOf.OWN_EVENTS.of(owner), *map(ListOf.NAMESPACE_EVENTS.of, namespaces)]
    if not held:  # by its run
        lists.append(ListOf.RUN_EVENTS.of(run or owner))  # under a job or a name, those that are of no run
    return [list_id + stamp for list_id in lists]


class History:
    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._facets: dict[str, Facet] = {}
        self._last_compressor: tuple[str, Callable[[bytes], bytes]] = "", codec.compress
        self._rows: dict[str, list[object]] = {
            name: []
            for name in ("unmarked", "marks", "events", "runs", "versions", "blobs", "pages", "transitions")
        }
        self._amendments: dict[str, list[object]] = {
            name: []
            for name in ("samples", "measurements", "restored", "amended", "withdrawn", "jobVersions")
        }

    def add_event(self, event: Event, entry: Entry, *, held: bool) -> None:
        names = {event.owner.namespace, *(mention.ref.namespace for mention in event.mentions)}
        namespaces = sorted(map(namespace_key, names))
        owner, run = event.owner.key, event.run.key if event.run else None
        payload = self._compressor(event, entry)(event.payload)
        self._rows["events"].append([ALL_EVENTS + event.stamp, owner, run, "".join(namespaces), payload])
        self._rows["marks"] += event_slots(event.stamp, owner, run, namespaces, held=held)

    def _compressor(self, event: Event, entry: Entry) -> Callable[[bytes], bytes]:
        """A job's events are much alike, so this makes them an eighth of what they would be each alone."""
        if entry.sample is None:
            entry.sample = codec.compress(event.payload[:_SAMPLE_BYTES])
            self._amendments["samples"].append([entry.key, entry.sample])
        # Only the last is kept, as each takes some 100 KB.
        if self._last_compressor[0] != entry.key:
            self._last_compressor = entry.key, codec.compressor_like(codec.decompress(entry.sample))
        return self._last_compressor[1]

    def add_blob(self, key: str, facet: Facet, *, stored: bool) -> None:
        if key not in self._facets:
            self._facets[key] = facet
            if not stored:
                meaning = facet.meaning and codec.pack(facet.meaning())
                self._rows["blobs"].append([key, codec.compress(facet.raw), meaning])

    async def meanings(self, keys: Iterable[str], type_: type[T]) -> dict[str, T]:
        """What these blobs say, from this batch's events where they have them."""
        wanted = set(keys)
        at_hand = {
            key: read()
            async for key in taking_turns(wanted)
            if key in self._facets and (read := self._facets[key].meaning)
        }
        return at_hand | await meanings(self._transaction, wanted - at_hand.keys(), type_)  # type: ignore[return-value]

    def move_marks(self, before: Mapping[str, Figures | None], after: Mapping[str, Figures | None]) -> None:
        self._rows["unmarked"] += [
            slot for slot in before if slot not in after or after[slot] != before[slot]
        ]
        for slot, figures in after.items():
            if figures is None:
                if slot not in before:
                    self._rows["marks"].append(slot)
            elif figures != before.get(slot):
                self._amendments["measurements"].append([slot, codec.pack(figures)])

    def save_run(self, run: Run, job_version: JobVersion | None) -> None:
        row = [run.key, run.job, codec.pack(run), run.parent_job or None, job_version and job_version.key]
        self._rows["runs"].append(row)

    def add_transition(self, run: Run) -> None:
        self._rows["transitions"].append(transitions.row_of(run))

    def add_version(self, version: Version) -> None:
        self._rows["versions"].append(_version_row(version))

    def amend_version(self, version: Version, *, restoring: bool = False, listed: bool = False) -> None:
        """One that is not stored, as retention has taken it, stays away unless it is being restored."""
        self._amendments["restored"] += [version.key] * restoring
        self._amendments["amended"].append(_version_row(version, listed=listed))

    def withdraw_version(self, version: Version) -> None:
        self._amendments["withdrawn"].append(version.key)

    def add_job_version(self, version: JobVersion, position: str, *, declared: bool) -> None:
        """A declared one is pinned there: no run that leaves it later can move it past that."""
        slot = version.job + position
        self._amendments["jobVersions"].append(
            [version.key, codec.pack(version), slot, slot if declared else None]
        )

    def save_page(self, owner: str, page: Page) -> None:
        self._rows["pages"].append([owner + encode_time(page.start), codec.pack(page)])

    async def write(self, entities: list[list[object]]) -> None:
        if entities or any(self._rows.values()):
            self._transaction.defer(_WRITE, entities=entities, now=now(), **self._rows)
        if any(self._amendments.values()):
            self._transaction.defer(_AMEND, **self._amendments)
        for rows in (*self._rows.values(), *self._amendments.values()):
            rows.clear()


def _version_row(version: Version, *, listed: bool = False) -> list[object]:
    """A version made by a CREATE has no slot, so is in no list, until `repairs` finds that it stands."""
    creation = version.creation
    return [
        version.key,
        codec.encode(version),
        None if creation and not listed else version_slot(version),
        version.snapshot
        and ListOf.SNAPSHOT_VERSIONS.of_text(version.name, version.snapshot) + version.position,
        creation and version.name[1:] + creation.parent[1:] + encode_time(creation.ended),
        bool(version.schema),
        version.written,
    ]
