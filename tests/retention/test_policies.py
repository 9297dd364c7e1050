"""Writing policies, reading them back, and which one is in force."""

from datetime import UTC, datetime, timedelta

import pytest

from graph_store.retention.rules import Rule
from tests.support.events import dataset, run
from tests.support.retention import ALL, SET, of_dataset, of_job

POLICY = "retentionPolicy { olderThan keepLast }"
POLICIES = "{ retentionPolicies { totalCount } }"


def narrative(kind="expire_when", **changed):
    return {"type": kind, "expression": {"type": "snapshot_age", "operator": ">", "period": "P30D"} | changed}


@pytest.fixture
def pipeline(gateway):
    gateway.send(run("J").reads("A").writes("B"), dataset("B").symlink("/b", "file", "LOCATION"))


@pytest.mark.parametrize(
    ("document", "age"),
    [
        (narrative(), "P30D"),
        (narrative("retain_when", operator="<", period=" p6m "), "P6M"),
        ({"type": "expire_everything"}, "PT0S"),
        ({"type": "retain_everything"}, None),
    ],
)
def test_a_document_reads_back_as_it_was_sent(gateway, keeper, document, age):
    keeper.set(document=document)
    listed = gateway.query("{ retentionPolicies { nodes { scope { id } document olderThan } } }")
    assert listed["retentionPolicies"]["nodes"] == [{"scope": None, "document": document, "olderThan": age}]


def test_a_rule_has_a_document_unless_it_counts(keeper):
    assert keeper.set(olderThan="P30D")["document"] == narrative()
    assert keeper.set(olderThan="P30D", keepLast=3)["document"] is None


@pytest.mark.parametrize(
    "policy",
    [
        {"document": narrative("expire_if")},
        {"document": narrative(["expire_when"])},
        {"document": narrative(type="row_age")},
        {"document": narrative(operator="<")},
        {"document": narrative(period="-P30D")},
        {"document": narrative(period="30 days")},
        {"document": narrative(period=30)},
        {"document": narrative(period="P")},
        {"document": narrative(unless="tagged")},
        {"document": {"type": "expire_when"}},
        {"document": "P30D"},
        {"rule": {"olderThan": "30 days"}},
        {"rule": {"olderThan": "P0.5M"}},
        {"rule": {"keepLast": -1}},
    ],
)
def test_a_bad_policy_is_refused_with_the_accepted_form(gateway, ask, policy):
    error = gateway.error(SET, scopes=[ALL], policy=policy)
    assert error["extensions"]["code"] == "BAD_INPUT"
    assert (
        "snapshot_age"
        if "document" in policy
        else "P30D"
        if "olderThan" in policy["rule"]
        else "keepLast: 10"
    ) in error["message"]
    assert ask(POLICIES) == 0


@pytest.mark.parametrize(
    ("scopes", "code"),
    [
        ([], "BAD_INPUT"),
        ([{"all": False}], "BAD_INPUT"),
        ([of_job("J"), of_job("mistyped")], "NOT_FOUND"),
        ([ALL, {"namespace": "mistyped"}], "NOT_FOUND"),
    ],
)
def test_a_policy_is_set_on_all_the_scopes_or_on_none(gateway, ask, pipeline, scopes, code):
    assert gateway.error(SET, scopes=scopes, policy={"rule": {"keepLast": 1}})["extensions"]["code"] == code
    assert ask(POLICIES) == 0


@pytest.mark.parametrize(
    ("period", "now", "cutoff"),
    [
        ("P6M", "2026-08-31", "2026-02-28"),
        ("P1Y", "2024-02-29", "2023-02-28"),
        ("P1MT12H", "2026-03-02", "2026-02-01T12:00"),
    ],
)
def test_months_and_years_are_the_calendars(period, now, cutoff):
    now, cutoff = (
        int(datetime.fromisoformat(each).replace(tzinfo=UTC).timestamp()) * 10**6 for each in (now, cutoff)
    )
    assert Rule.of(period, None).cutoff(now) == cutoff


def test_a_period_longer_than_the_calendar_keeps_everything(gateway, keeper):
    gateway.send(run("J"), run("J"))
    assert keeper.sweep(olderThan="P99999Y")["runCount"] == 0


def test_the_narrowest_scope_wins(ask, keeper, pipeline):
    assert ask.job("J", POLICY) is None
    keeper.set(keepLast=1)
    keeper.set({"namespace": "ns"}, keepLast=2)
    keeper.set(of_job("J"), of_dataset("/b", "file"), keepLast=3)
    kept = "retentionPolicy { keepLast }"
    assert [ask.job("J", kept), ask.dataset("A", kept), ask.dataset("B", kept)] == [3, 2, 3]
    assert ask.dataset("A", "retentionPolicy { scope { ... on Namespace { name } } }") == "ns"
    assert keeper.remove(of_dataset("B"), of_dataset("A"), {"namespace": "ns"}) == 2
    assert [ask.job("J", kept), ask.dataset("B", kept)] == [3, 1]
    assert ask(POLICIES) == 2


def test_what_either_of_two_namespaces_keeps_stays(ask, keeper, pipeline):
    keeper.set({"namespace": "ns"}, olderThan="P1Y")
    keeper.set({"namespace": "file"}, olderThan="P400D", keepLast=5)
    assert ask.dataset("B", POLICY) == {"olderThan": "P400D", "keepLast": 5}
    keeper.set({"namespace": "ns"}, olderThan="P2Y")
    assert ask.dataset("B", POLICY) == {"olderThan": "P2Y", "keepLast": 5}
    keeper.set({"namespace": "ns"})
    assert ask.dataset("B", POLICY) == {"olderThan": None, "keepLast": None}


def test_only_a_changed_rule_starts_the_delay_again(keeper):
    first = keeper.set(keepLast=1)["effectiveAt"]
    assert timedelta(hours=23) < datetime.fromisoformat(first) - datetime.now(UTC) <= timedelta(hours=24)
    assert keeper.set(keepLast=1)["effectiveAt"] == first != keeper.set(keepLast=2)["effectiveAt"]


def test_policies_are_listed_in_pages(ask, keeper, pipeline):
    keeper.set(ALL, {"namespace": "ns"}, of_job("J"), of_dataset("A"), of_dataset("A"), keepLast=1)
    page = """query ($after: String) {
      retentionPolicies(first: 3, after: $after) { nodes { scope { __typename } } pageInfo { endCursor } }
    }"""
    first = ask(page)
    kinds = first["nodes"] + ask(page, after=first["pageInfo"])["nodes"]
    assert sorted(kinds, key=str) == ["Dataset", "Job", "Namespace", None]
