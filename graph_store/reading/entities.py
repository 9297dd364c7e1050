"""Jobs, datasets and namespaces by key."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from graph_store import codec
from graph_store.database import Runs
from graph_store.model.facts import DatasetFacts, Described, Facts, JobFacts
from graph_store.model.keys import JOB, Ref
from graph_store.reading.scope import DELETED_AT, visible

# What makes an `Entity`, of the head `e`.
ENTITY = f"e.card, {DELETED_AT}, coalesce(e.merged, e.facts), e.names"
# Binds `e` to the head of the name that has `key`.
HEAD = "MATCH (name:Entity {key: key}) MATCH (e:Entity {key: coalesce(name.shown, key)})"
NAMESPACE = "n.key, n.name, n.description, n.deletedAt"

_ENTITIES = f"UNWIND $keys AS key {HEAD} RETURN collect([key, {ENTITY}])"
_REFS = "UNWIND $keys AS key MATCH (e:Entity {key: key}) RETURN collect(e.card)"
_NAMESPACES = f"UNWIND $keys AS key MATCH (n:Namespace {{key: key}}) RETURN collect([{NAMESPACE}])"
# The current inputs and outputs of `job`.
SIDES = f"""[
  job.key,
  [(input:Dataset)-[:EDGE]->(job) WHERE {visible("input")} | input.card],
  [(job)-[:EDGE]->(output:Dataset) WHERE {visible("output")} | output.card]
]"""
_DATASETS_OF_JOBS = f"UNWIND $keys AS key MATCH (job:Entity {{key: key}}) RETURN collect({SIDES})"


@dataclass(slots=True)
class Entity(Described):
    """A job or a dataset, under the name that it is shown with."""

    ref: Ref
    deleted_at: int | None
    facts: Facts
    names: list[str]  # the keys of all its names, that one first

    @classmethod
    def of(cls, card: str, deleted_at: int | None, facts: bytes, names: list[str] | None) -> "Entity":
        ref = codec.from_card(card, Ref)
        decoded = codec.decode(facts, JobFacts if ref.key[0] == JOB else DatasetFacts)
        return cls(ref, deleted_at, decoded, names or [ref.key])

    def shows(self, include_deleted: bool = False) -> bool:
        """Whether lookups and links lead to it."""
        return self.facts.is_listed and (include_deleted or self.deleted_at is None)


@dataclass(slots=True)
class Namespace:
    key: str
    name: str
    description: str | None
    deleted_at: int | None


async def entities(database: Runs, keys: Iterable[str]) -> dict[str, Entity]:
    """By the key that was asked for and by that of the shown name; hidden or not."""
    return by_any_key(await database.run(_ENTITIES, keys=list(keys)))


def by_any_key(rows: list[Any]) -> dict[str, Entity]:
    found = {key: Entity.of(*row) for key, *row in rows}
    return {entity.ref.key: entity for entity in found.values()} | found


async def refs(database: Runs, keys: Iterable[str]) -> dict[str, Ref]:
    """The names themselves, whatever they are shown under."""
    return {ref.key: ref for ref in codec.from_cards(await database.run(_REFS, keys=list(keys)), Ref)}


async def namespaces(database: Runs, keys: Iterable[str]) -> dict[str, Namespace]:
    return {row[0]: Namespace(*row) for row in await database.run(_NAMESPACES, keys=list(keys))}


async def datasets_of_jobs(database: Runs, keys: Iterable[str]) -> dict[str, tuple[list[Ref], list[Ref]]]:
    """Each job's current inputs and outputs."""
    return sides_by_job(await database.run(_DATASETS_OF_JOBS, keys=list(keys)))


def sides_by_job(rows: list[Any]) -> dict[str, tuple[list[Ref], list[Ref]]]:
    return {key: (by_name(_refs(inputs)), by_name(_refs(outputs))) for key, inputs, outputs in rows}


def by_name(refs: Iterable[Ref]) -> list[Ref]:
    return sorted(set(refs), key=lambda ref: (ref.name, ref.namespace))


def _refs(cards: list[str]) -> list[Ref]:
    return codec.from_cards(cards, Ref)
