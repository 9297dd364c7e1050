"""What a run or declaration says about lineage: its flows and its column mappings.

Both are *claims*. A claim is stored once, under a key made from its owner and its content, however
many runs make it.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from msgspec import Struct

from graph_store.model.events import ColumnLineage, ColumnLink, Field, LineageEntry, Transformation
from graph_store.model.keys import DATASET, JOB, key_of
from graph_store.model.runs import Report

_INDIRECT = "INDIRECT"


class Flow(Struct, array_like=True, frozen=True, tag="flow", gc=False):
    """The inputs feed the outputs, through a job or, where `job` is empty, directly."""

    job: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]

    @property
    def names(self) -> set[str]:
        return {self.job, *self.inputs, *self.outputs} - {""}


class ColumnMapping(Struct, array_like=True, tag="mapping"):
    """The columns that feed those of one output. Every link has a target."""

    output: str
    columns: list[str]
    links: list[ColumnLink]

    @property
    def names(self) -> set[str]:
        return {self.output, *(link.source for link in self.links)}


class MappingSource(Struct, array_like=True, frozen=True):
    """The blobs that a column mapping is made from. They are read only if the mapping is new."""

    output: str
    explicit: tuple[str, ...] = ()
    column_lineage: str | None = None
    schema: str | None = None


Claim = Flow | ColumnMapping


def claims_of(
    owner: str, generation: int, report: Report, explicit: Mapping[str, list[LineageEntry]]
) -> dict[str, Flow | MappingSource]:
    """The claims of a report by key, given the meaning of each of its `lineage` facets."""
    entries = [entry for blob in report.explicit for entry in explicit.get(blob, ())]
    dropped = {name for name, write in report.outputs.items() if write.change == "DROP"}
    claims: list[Flow | MappingSource] = []
    if report.explicit:
        claims += _explicit_flows(owner, report, entries, dropped)
    elif owner[0] == JOB:
        claims += _inferred_flows(owner, report, dropped)
    described = {entry.target for entry in entries if entry.columns.columns or entry.columns.links} - dropped
    for name in described:
        write = report.outputs.get(name)
        schema = write.schema[1] if write and write.schema else None
        claims.append(MappingSource(name, tuple(report.explicit), None, schema))
    for name, write in report.outputs.items():
        if (
            write.lineage
            and (gist := write.lineage[1]).blob
            and name not in described
            and name not in dropped
        ):
            schema = write.schema[1] if gist.dataset_wide and write.schema else None
            claims.append(MappingSource(name, (), gist.blob, schema))
    return {owner + key_of("", generation, claim): claim for claim in claims}


def _inferred_flows(job: str, report: Report, dropped: set[str]) -> list[Flow]:
    inputs = frozenset(report.inputs)
    named = {
        name: inputs.intersection(write.lineage[1].sources)
        for name, write in report.outputs.items()
        if write.lineage and write.lineage[1].blob and name not in dropped
    }
    unnamed = inputs.difference(*named.values())
    fed = {
        name: named[name] | unnamed if name in named else inputs for name in report.outputs.keys() - dropped
    }
    return _grouped(job, fed) if fed else _reading(job, inputs)


def _explicit_flows(owner: str, report: Report, entries: list[LineageEntry], dropped: set[str]) -> list[Flow]:
    job = owner if owner[0] == JOB else ""
    sources: dict[str, set[str]] = defaultdict(set)
    for entry in entries:
        if entry.target not in dropped:
            sources[entry.target].update(entry.sources)
    flows: list[Flow] = []
    fed: dict[str, frozenset[str]] = {}
    for target, feeding in sources.items():
        datasets = _datasets(feeding)
        other_jobs = sorted(feeding - datasets - {target})
        if target[0] == JOB:
            flows += _reading(target, datasets)
            flows += [Flow("", tuple(other_jobs), (target,))] if other_jobs else []
            continue
        flows += [Flow(other, (), (target,)) for other in other_jobs if other != job]
        if job in feeding:  # then what feeds the job feeds the target
            fed[target] = datasets | _datasets(sources.get(job, ()))
        elif datasets or (job and not other_jobs):
            fed[target] = datasets
    flows += _grouped(job, fed)
    if job:
        flows += _reading(job, frozenset(report.inputs).difference(*sources.values()))
        flows += _grouped(job, dict.fromkeys(report.outputs.keys() - sources.keys() - dropped, frozenset()))
    return flows


def _datasets(keys: Iterable[str]) -> frozenset[str]:
    return frozenset(key for key in keys if key[0] == DATASET)


def _reading(job: str, inputs: frozenset[str]) -> list[Flow]:
    return [Flow(job, tuple(sorted(inputs)), ())] if inputs else []


def _grouped(job: str, fed: Mapping[str, frozenset[str]]) -> list[Flow]:
    """One flow for all the outputs that share their inputs."""
    outputs: dict[frozenset[str], list[str]] = defaultdict(list)
    for output, inputs in fed.items():
        outputs[inputs].append(output)
    return [Flow(job, tuple(sorted(inputs)), tuple(sorted(names))) for inputs, names in outputs.items()]


def column_mapping(output: str, parts: Iterable[ColumnLineage], schema: Iterable[Field]) -> ColumnMapping:
    """Joins the parts, and spreads each dataset-wide dependency over all of the output's columns."""
    columns: dict[str, None] = {}
    wide: list[ColumnLink] = []
    pairs: dict[tuple[str, str, str], tuple[Transformation, ...]] = {}

    def add(link: ColumnLink, target: str, how: tuple[Transformation, ...]) -> None:
        held = pairs.setdefault((link.source, link.column, target), how)
        if held is not how:
            # A link with no transformations is direct, and must stay so beside an indirect one.
            both = (held or (Transformation("DIRECT"),)) + (how or (Transformation("DIRECT"),))
            pairs[link.source, link.column, target] = tuple(dict.fromkeys(both)) if held or how else ()

    for part in parts:
        columns |= dict.fromkeys(part.columns)
        for link in part.links:
            if link.target is None:
                wide.append(link)
            else:
                add(link, link.target, link.how)
    if wide:
        columns |= dict.fromkeys(field.name for field in schema)
    for link in wide:
        how = tuple(Transformation(_INDIRECT, t.subtype, t.description, t.masking) for t in link.how)
        for column in columns:
            add(link, column, how or (Transformation(_INDIRECT),))
    return ColumnMapping(output, list(columns), [ColumnLink(*pair, how) for pair, how in pairs.items()])


def is_direct(how: tuple[Transformation, ...]) -> bool:
    return not how or any(step.type != _INDIRECT for step in how)
