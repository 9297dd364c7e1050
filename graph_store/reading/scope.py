"""The two rules that decide what a statement may see: deletion, and time."""

from dataclasses import dataclass

from graph_store.model.keys import FOREVER, KEY_WIDTH

# Binds `e` to each hidden job and dataset name.
HIDDEN = "MATCH (e:Hidden) USING SCAN e:Hidden"
# When `e` was hidden. A label is four times quicker to set than a date, so a namespace keeps its members'.
DELETED_AT = f"""
CASE WHEN e:Hidden THEN coalesce(e.deletedAt, head(COLLECT {{
  MATCH (home:Namespace {{key: left(e.inNamespace, {KEY_WIDTH})}}) RETURN home.membersDeletedAt
}})) END
"""


def visible(entity: str) -> str:
    """Hiding a dataset hides all its names, and runs and events go with their owner."""
    return f"(NOT {entity}:Hidden)"


def undeleted(node: str) -> str:
    """Of a namespace or a schema."""
    return f"{node}.deletedAt IS NULL"


def owner_visible(key: str) -> str:
    return f"EXISTS {{ MATCH (owner:Entity {{key: {key}}}) WHERE {visible('owner')} }}"


@dataclass(frozen=True)
class Scope:
    """Current lineage, or with `since` whatever held at some moment of [since, until)."""

    since: int | None = None
    until: int = FOREVER
    include_deleted: bool = False

    @property
    def parameters(self) -> dict[str, object]:
        return {"since": self.since, "until": self.until, "includeDeleted": self.include_deleted}

    def types(self, *current: str) -> str:
        return "|".join(current if self.since is None else [*current, *(f"PAST_{name}" for name in current)])

    def holds(self, claim: str) -> str:
        if self.since is None:
            return "true"
        return (
            f"any(i IN range(0, size({claim}.periods) - 2, 2) "
            f"WHERE {claim}.periods[i] < $until AND {claim}.periods[i + 1] > $since)"
        )

    def edge_holds(self, edge: str) -> str:
        if self.since is None:
            return "true"
        return f"EXISTS {{ MATCH (claim:Claim {{key: {edge}.claim}}) WHERE {self.holds('claim')} }}"

    def on_path(self, part: str, condition: str) -> str:
        """A condition on each node or relationship `x` of the path `p`; none where all of them hold."""
        return "" if self.since is None else f"WHERE all(x IN {part}(p) WHERE {condition})"
