"""Graphs as Mermaid flowcharts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from gateway.api.columns import Column, column_id
from gateway.api.entities import Entity
from graph_store.model.keys import JOB

# Mermaid reads a label as HTML and as Markdown, and finds `direction TB` even inside quotes. So a label
# keeps only letters, digits, slashes and the marks that join two of them, and has codes for the rest.
_NOT_PLAIN = re.compile(
    r"""[^\w/ .-] | (?<![^\W_])[_ .-] | [_ .-](?![^\W_]) | (?<=direction)\  | (?<=www)\.""",
    re.VERBOSE | re.IGNORECASE,
)
# Mermaid 11 finds formulas, icons, line breaks and its own escapes even in codes. A word joiner parts them.
_MARKUP = re.compile(r"(?<=\$)(?=\$)|(?<=:)(?=fa-)|(?<=\\)(?=n)|(?<=ﬂ)(?=°)|(?<=¶)(?=ß)")
_CUT_SHORT = '  more>"Cut short: there is more lineage"]'


def _text(text: str) -> str:
    return _NOT_PLAIN.sub(lambda found: f"#{ord(found[0])};", _MARKUP.sub("\u2060", text or " "))


def _label(entity: Entity) -> str:
    return f'"{_text(entity.name)}<br>{_text(entity.namespace)}"'


def _chart(
    nodes: Iterable[str], names: dict[str, str], edges: Iterable[tuple[str, str]], truncated: bool
) -> str:
    arrows = dict.fromkeys(f"  {names[source]} --> {names[target]}" for source, target in edges)
    return "\n".join(["flowchart LR", *nodes, *arrows, *[_CUT_SHORT] * truncated, ""])


def entity_chart(entities: Sequence[Entity], edges: Iterable[tuple[str, str]], truncated: bool) -> str:
    """Jobs are boxes and datasets are cylinders."""
    names: dict[str, str] = {entity.id: f"n{number}" for number, entity in enumerate(entities)}
    nodes = (
        f"  {names[entity.id]}" + ("[{}]" if entity.id[0] == JOB else "[({})]").format(_label(entity))
        for entity in entities
    )
    return _chart(nodes, names, edges, truncated)


def column_chart(columns: Sequence[Column], edges: Iterable[tuple[str, str]], truncated: bool) -> str:
    """Each dataset is a frame around its columns."""
    names: dict[str, str] = {}
    frames: dict[str, dict[str, Column]] = defaultdict(dict)
    for number, column in enumerate(columns):
        names[column_id(column.dataset.id + column.name)] = f"n{number}"
        frames[column.dataset.id][f"n{number}"] = column
    lines = []
    for number, frame in enumerate(frames.values()):
        dataset = next(iter(frame.values())).dataset
        # A frame leaves room for a title of one line only.
        lines.append(f'  subgraph d{number}["{_text(dataset.name)} in {_text(dataset.namespace)}"]')
        lines += [f'    {name}["{_text(column.name)}"]' for name, column in frame.items()]
        lines.append("  end")
    return _chart(lines, names, edges, truncated)
