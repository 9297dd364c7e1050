"""Turns claims into the relationships that walks follow.

A claim keeps the names that it was reported with. Its relationships join the heads of those names,
and are made again when a head changes or when the claim stops or starts being current. Past ones
have types of their own, so that a walk of today's graph never steps over history.

    (input)-[:FEEDS]->(:Flow)-[:FEEDS]->(output)      for walks that follow flows
    (job)-[:HAS]->(:Flow)-[:BY]->(job)                for such walks from a job
    (input)-[:EDGE]->(job)-[:EDGE]->(output)          for neighbours; a flow with no job stands in for it
    (:Column)-[:DERIVES|INFLUENCES]->(:Column)        direct and indirect column lineage
    (input)-[:TRACED]->(output)                       tables that column lineage joins, for impact
    (column)-[:NAMED]->(column)                       a column that lineage lists without a source
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from graph_store import codec
from graph_store.model.claims import Claim, ColumnMapping, Flow, is_direct
from graph_store.model.events import Transformation
from graph_store.model.keys import JOB, column_key, sort_key
from graph_store.model.ledger import Periods, is_current
from graph_store.turns import taking_turns
from graph_store.writing.catalog import Catalog

_ERAS = {True: "", False: "PAST_"}

_UNWIRE = """
UNWIND $keys AS key
MATCH (claim:Claim {{key: key}})
CALL (claim) {{
  OPTIONAL MATCH (claim)-[:{era}BY]->(job)
  WITH claim, coalesce(job, claim) AS via
  MATCH (claim)-[:{era}FEEDS]-(end)
  WITH DISTINCT claim, via, end
  MATCH (end)-[r:{era}EDGE]-(via) WHERE r.claim = claim.key
  DELETE r
}}
CALL (claim) {{ MATCH (claim)-[r]-() DELETE r }}
CALL (claim) {{
  MATCH (:Entity {{key: claim.output}})<-[r:{era}TRACED]-() WHERE r.claim = claim.key
  DELETE r
}}
CALL (claim) {{
  MATCH (target:Column) USING INDEX target:Column(key) WHERE target.key STARTS WITH claim.output
  MATCH (source)-[r:{era}DERIVES|{era}INFLUENCES|{era}NAMED]->(target) WHERE r.claim = claim.key
  DELETE r
  WITH source, target
  UNWIND [source, target] AS column
  WITH DISTINCT column WHERE NOT (column)--()
  DELETE column
}}
"""
_WIRE = """
CALL () {{
  UNWIND $flows AS row
  MERGE (flow:Claim {{key: row.key}})
  ON CREATE SET flow:Flow, flow.periods = row.periods, flow.content = row.content
  SET flow.card = row.card
  WITH row, flow
  OPTIONAL MATCH (job:Entity {{key: row.job}})
  FOREACH (_ IN CASE WHEN job IS NULL THEN [] ELSE [1] END |
    CREATE (job)-[:{era}HAS]->(flow)-[:{era}BY]->(job))
  WITH row, flow, coalesce(job, flow) AS via
  CALL (row, flow, via) {{
    UNWIND row.inputs AS key
    MATCH (e:Entity {{key: key}})
    CREATE (e)-[:{era}FEEDS]->(flow),
      (e)-[:{era}EDGE {{claim: row.key, listing: key + 'c:' + row.order}}]->(via)
  }}
  CALL (row, flow, via) {{
    UNWIND row.outputs AS key
    MATCH (e:Entity {{key: key}})
    CREATE (flow)-[:{era}FEEDS]->(e),
      (via)-[:{era}EDGE {{claim: row.key, listing: key + 'p:' + row.order}}]->(e)
  }}
}}
CALL () {{ UNWIND $linked AS key MATCH (e:Entity {{key: key}}) SET e:Linked }}
CALL () {{
  UNWIND $mappings AS row
  MERGE (mapping:Claim {{key: row.key}})
  ON CREATE SET mapping:Mapping, mapping.periods = row.periods, mapping.content = row.content
  SET mapping.output = row.output, mapping.how = row.how
  WITH row
  MATCH (output:Entity {{key: row.output}})
  UNWIND row.sources AS source
  MATCH (e:Entity {{key: source[0]}})
  CREATE (e)-[:{era}TRACED {{claim: row.key, nested: source[1]}}]->(output)
}}
CALL () {{
  UNWIND $columns AS row
  MERGE (c:Column {{key: row[0]}})
  ON CREATE SET c.card = row[1]
  RETURN collect(c) AS columns
}}
CALL (columns) {{
  UNWIND $derives AS row
  WITH row, columns[row[0]] AS source, columns[row[1]] AS target
  CREATE (source)-[:{era}DERIVES {{claim: row[2], how: row[3]}}]->(target)
}}
CALL (columns) {{
  UNWIND $influences AS row
  WITH row, columns[row[0]] AS source, columns[row[1]] AS target
  CREATE (source)-[:{era}INFLUENCES {{claim: row[2], how: row[3]}}]->(target)
}}
CALL (columns) {{
  UNWIND $named AS row
  WITH row, columns[row[0]] AS column
  CREATE (column)-[:{era}NAMED {{claim: row[1]}}]->(column)
}}
"""


@dataclass(slots=True)
class HeldClaim:
    key: str
    claim: Claim
    periods: Periods


async def unwire(catalog: Catalog, claims: list[HeldClaim]) -> None:
    """Takes away the relationships that these claims have under their stored periods."""
    await catalog.lock(name for held in claims for name in held.claim.names)
    for current, era in _ERAS.items():
        if keys := [held.key for held in claims if is_current(held.periods) == current]:
            await catalog.transaction.run(_UNWIRE.format(era=era), keys=keys)


async def wire(catalog: Catalog, claims: list[HeldClaim]) -> None:
    """Gives these claims their relationships, and stores those that are new."""
    await catalog.lock(name for held in claims for name in held.claim.names)
    for current, era in _ERAS.items():
        if chosen := [held for held in claims if is_current(held.periods) == current]:
            rows = _Rows(catalog)
            async for held in taking_turns(chosen):
                rows.add(held)
            catalog.transaction.defer(_WIRE.format(era=era), **rows.parameters())


@dataclass
class _Rows:
    catalog: Catalog
    flows: list[dict[str, object]] = field(default_factory=list)
    linked: set[str] = field(default_factory=set)
    mappings: list[dict[str, object]] = field(default_factory=list)
    columns: dict[str, int] = field(default_factory=dict)
    derives: list[list[object]] = field(default_factory=list)
    influences: list[list[object]] = field(default_factory=list)
    named: list[list[object]] = field(default_factory=list)

    def add(self, held: HeldClaim) -> None:
        subject = held.claim.job if isinstance(held.claim, Flow) else held.claim.output
        if subject and self.catalog.entries[subject].ref is None:
            return  # purged, though an old run's explicit lineage names it still
        row: dict[str, object] = {"key": held.key, "periods": held.periods, "content": codec.pack(held.claim)}
        if isinstance(held.claim, Flow):
            self.flows.append(row | self._flow(held.claim))
        else:
            self.mappings.append(row | self._mapping(held.key, held.claim))

    def parameters(self) -> dict[str, object]:
        columns = [[key := column_key(card), None if key is card else card] for card in self.columns]
        rows = {name: value for name, value in vars(self).items() if name != "catalog"}
        return rows | {"columns": columns, "linked": sorted(self.linked)}

    def _heads(self, names: Iterable[str]) -> tuple[str, ...]:
        entries = self.catalog.entries
        return tuple(sorted({entries[name].shown for name in names if entries[name].ref}))

    def _flow(self, flow: Flow) -> dict[str, object]:
        shown = Flow(flow.job, self._heads(flow.inputs), self._heads(flow.outputs))
        job = self.catalog.entries[flow.job].ref if flow.job else None
        self.linked.update(key for key in (*shown.inputs, *shown.outputs) if key[0] == JOB)
        return {
            "card": codec.to_card(shown),
            "job": flow.job,
            "order": job and sort_key(job),
            "inputs": list(shown.inputs),
            "outputs": list(shown.outputs),
        }

    def _mapping(self, key: str, mapping: ColumnMapping) -> dict[str, object]:
        entries, columns = self.catalog.entries, self.columns
        output = entries[mapping.output].shown
        kinds: dict[tuple[Transformation, ...], int] = {}
        sourceless = dict.fromkeys(mapping.columns)
        nested: dict[str, bool] = {}  # of each source, whether a field inside a column is used
        for link in mapping.links:
            if entries[link.source].ref and link.target is not None:
                dataset = entries[link.source].shown
                nested[dataset] = nested.get(dataset) or "." in link.column
                source = columns.setdefault(dataset + link.column, len(columns))
                target = columns.setdefault(output + link.target, len(columns))
                rows = self.derives if is_direct(link.how) else self.influences
                rows.append([source, target, key, kinds.setdefault(link.how, len(kinds))])
                sourceless.pop(link.target, None)
        self.named += [[columns.setdefault(output + name, len(columns)), key] for name in sourceless]
        return {
            "output": output,
            "how": codec.encode(list(kinds)),
            "sources": list(map(list, nested.items())),
        }
