import graphql
import pytest


@pytest.fixture
def served(gateway):
    return graphql.build_client_schema(gateway.query(graphql.get_introspection_query()))


def test_every_type_field_and_argument_has_a_description(served):
    described = {}
    for name, type_ in served.type_map.items():
        if not name.startswith("__"):
            described[name] = type_.description
            for field_name, field in getattr(type_, "fields", {}).items():
                described[f"{name}.{field_name}"] = field.description
                arguments = getattr(field, "args", {}).items()
                described |= {f"{name}.{field_name}({key})": value.description for key, value in arguments}
    assert [name for name, description in described.items() if not description] == []


def test_it_accepts_every_operation_of_the_agreed_api(served, shared):
    agreed = graphql.build_schema((shared / "api.graphql").read_text())
    assert [change.description for change in graphql.find_breaking_changes(agreed, served)] == []
