"""Readies a statement so that Neo4j plans it once. Planning one takes up to a second."""

import re
from functools import lru_cache
from typing import Any

_PARAMETER = re.compile(r"\$(?=\w)")


def prepared(statement: str, parameters: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Neo4j keeps a plan for each mix of its parameters' types and sizes, so they all go in one map."""
    return _text(statement), {"p": parameters}


@lru_cache(maxsize=1024)
def _text(statement: str) -> str:
    # Every statement names its indexes or has only one plan, so a growing store is no cause for another.
    # The language is named, as newer servers default to another.
    return "CYPHER 5 replan=skip " + _PARAMETER.sub("$p.", statement)
