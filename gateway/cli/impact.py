"""`lineage-gateway impact`: prints what a change to a dataset would reach."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any

import orjson
import typer

from gateway.cli.client import DEFAULT_URL, Client, Url

AFFECTED_STATUS = 3
"""Apart from 1 for an error and 2 for a misuse, so that a CI job can tell them from a finding."""

_IMPACT = """query ($dataset: Ref!, $columns: [String!], $depth: Int!, $limit: Int!) {
  impact(dataset: $dataset, columns: $columns, depth: $depth, limit: $limit) {
    affected {
      entity { kind: __typename namespace name owners { name } }
      columns depth certainty
      path { kind: __typename namespace name }
    }
    owners { name type }
    truncated
  }
}"""


def command(
    namespace: Annotated[str, typer.Argument(help="The dataset's namespace.")],
    name: Annotated[str, typer.Argument(help="Any of its names.")],
    column: Annotated[
        list[str] | None, typer.Option(help="A column that changes; repeat it for more. Left out, all do.")
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the API's answer instead of a tree.")] = False,
    fail_if_affected: Annotated[
        bool,
        typer.Option("--fail-if-affected", help=f"Exit with {AFFECTED_STATUS} if anything is, or may be."),
    ] = False,
    depth: Annotated[int, typer.Option(min=1, help="The most jobs to cross.")] = 100,
    limit: Annotated[int, typer.Option(min=1, help="The most jobs and datasets to list.")] = 2000,
    url: Url = DEFAULT_URL,
) -> None:
    """Show the jobs, datasets and columns that a change to a dataset would reach, and their owners."""
    dataset = {"namespace": namespace, "name": name}
    with Client(url) as client:
        variables = {"dataset": dataset, "columns": column or None, "depth": depth, "limit": limit}
        impact = client.graphql(_IMPACT, variables)["impact"]
    if json:
        typer.echo(orjson.dumps(impact, option=orjson.OPT_INDENT_2))
    else:
        changed = f"{name} ({namespace})" + (f": {', '.join(column)}" if column else "")
        typer.echo("\n".join(map(_printable, [changed, *_tree(impact["affected"]), "", *_summary(impact)])))
    if fail_if_affected and impact["affected"]:
        raise typer.Exit(AFFECTED_STATUS)


@dataclass
class _Branch:
    """One that is only on the way to others has no `note`: it is described where its own chain ends."""

    note: str = ""
    branches: dict[str, "_Branch"] = field(default_factory=dict)

    def lines(self, indent: str = "") -> Iterator[str]:
        for number, (title, branch) in enumerate(self.branches.items(), 1):
            last = number == len(self.branches)
            yield f"{indent}{'└─' if last else '├─'} {title}{branch.note}"
            yield from branch.lines(indent + ("   " if last else "│  "))


def _tree(affected: list[dict[str, Any]]) -> Iterator[str]:
    root = _Branch()
    for each in affected:
        branch = root
        for entity in each["path"][1:]:
            title = f"{entity['kind'].lower()} {entity['name']} ({entity['namespace']})"
            branch = branch.branches.setdefault(title, _Branch())
        branch.note = f": {', '.join(each['columns'])}" if each["columns"] else ""
        branch.note += " [possible]" if each["certainty"] == "POSSIBLE" else ""
        branch.note += f" - {_names(owners)}" if (owners := each["entity"]["owners"]) else ""
    return root.lines()


def _summary(impact: dict[str, Any]) -> Iterator[str]:
    if not impact["affected"]:
        yield "Nothing is affected."
        return
    kinds = Counter(each["entity"]["kind"].lower() for each in impact["affected"])
    counts = " and ".join(f"{count:,} {kind}{'s' * (count > 1)}" for kind, count in kinds.items())
    possible = sum(each["certainty"] == "POSSIBLE" for each in impact["affected"])
    yield f"Affected: {counts}" + (
        f"; {possible:,} only possibly, for want of column lineage." if possible else "."
    )
    if impact["owners"]:
        yield f"Owners: {_names(impact['owners'])}."
    if impact["truncated"]:
        yield "More is affected than is listed. Raise --limit to see it."


def _names(owners: list[dict[str, str]]) -> str:
    return ", ".join(dict.fromkeys(owner["name"] for owner in owners))


def _printable(line: str) -> str:
    """Names come from producers, and must not move a terminal's cursor or start a line of a CI log."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)
