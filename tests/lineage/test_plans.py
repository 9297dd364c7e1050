"""A plan is made once, on a store that may be empty, and must stay right when it is large."""

import neo4j as driver
import pytest

from graph_store.model.walks import Direction
from graph_store.reading.column_lineage import ColumnSearch, first_statement
from graph_store.reading.lineage import reach_statement
from graph_store.reading.scope import Scope
from graph_store.statements import prepared


@pytest.fixture
def operators(gateway, neo4j):
    def walk(plan):
        yield plan["operatorType"].partition("@")[0]
        for child in plan.get("children", []):
            yield from walk(child)

    def explain(statement):
        text, parameters = prepared(statement, {})
        return set(walk(connection.execute_query(f"EXPLAIN {text}", parameters).summary.plan))

    with driver.GraphDatabase.driver(neo4j.uri, auth=(neo4j.username, neo4j.password)) as connection:
        yield explain


@pytest.mark.parametrize("scope", [Scope(), Scope(since=1, until=2)], ids=["now", "past"])
@pytest.mark.parametrize("direction", [Direction.UPSTREAM, Direction.ANY])
def test_walks_search_breadth_first_and_scan_nothing(operators, direction, scope):
    columns = first_statement(ColumnSearch(direction, 10, 100, scope), one_column=False)
    for statement in reach_statement(direction, 20, scope), columns:
        found = operators(statement)
        assert {name for name in found if "VarLength" in name} == {"VarLengthExpand(Pruning,BFS,All)"}
        assert not [name for name in found if "Scan" in name]
