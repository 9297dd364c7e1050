import pytest

from tests.support.answers import differences, everything
from tests.support.events import at, dataset, job, ref, run
from tests.support.questions import chains

ADD = (
    "mutation ($id: ID!, $key: String!, $value: String) { addTag(id: $id, key: $key, value: $value) { id } }"
)
REMOVE = "mutation ($id: ID!, $key: String!) { removeTag(id: $id, key: $key) { id } }"
DESCRIBE = """mutation ($id: ID!, $text: String) { setDescription(id: $id, description: $text) {
  ... on Entity { description } ... on Column { description } ... on Namespace { description }
} }"""
LINK = "mutation ($d: Ref!, $a: Ref!) { linkAlias(dataset: $d, alias: $a) { name aliases { name } } }"
UNLINK = "mutation ($a: Ref!) { unlinkAlias(alias: $a) { name aliases { name } } }"
DELETE = "mutation ($d: Ref!) { deleteDataset(dataset: $d) { id } }"
FIND = "query ($text: String!) { search(text: $text) { ... on Node { id } } }"


def tagged(name, *keys):
    return dataset(name).schema("x").facet("tags", tags=[{"key": key, "value": "reported"} for key in keys])


def counts(ask):
    return {tag["key"]: tag["count"] for tag in ask("{ tags { key count } }")}


def test_tags_outlast_later_events(gateway, ask):
    gateway.send(job("J").writes(tagged("A", "tier", "wrong")))
    table, column, task = ask.dataset("A", "id"), ask.dataset("A", "columns { id }")[0], ask.job("J", "id")
    ask(ADD, id=table, key="tier", value="gold")
    ask(REMOVE, id=table, key="wrong")
    ask(REMOVE, id=table, key="later")
    assert ask(ADD, id=column, key="pii") == column
    ask(ADD, id=task, key="pii")
    gateway.send(run("J").writes(tagged("A", "tier", "wrong", "later")))
    assert ask.dataset("A", "tags { value }") == ["reported", "gold"]
    assert ask.dataset("A", "columns { tags { key } }") == [["pii"]]
    assert counts(ask) == {"later": 1, "pii": 2, "tier": 1}
    assert ask('{ jobs(filter: {tag: "pii"}) { nodes { name } } }') == ["J"]
    assert ask(FIND, text="pii") == [task, column]
    ask(REMOVE, id=column, key="pii")
    assert counts(ask) == {"later": 1, "pii": 1, "tier": 1}
    ask(DELETE, d=ref("A"))
    assert counts(ask) == {"pii": 1}


def test_a_description_overrides_the_reported_one_until_it_is_removed(gateway, ask):
    def described(text):
        table = (
            dataset("A").facet("documentation", description=text).schema({"name": "x", "description": text})
        )
        return run("J").job_facet("documentation", description=text).writes(table)

    gateway.send(described("first"))
    ids = [ask.job("J", "id"), ask.dataset("A", "id"), ask.dataset("A", "columns { id }")[0]]
    namespace = ask('{ namespace(name: "ns") { id } }')
    assert [ask(DESCRIBE, id=each, text="ours") for each in (*ids, namespace)] == ["ours"] * 4
    gateway.send(described("second"))
    assert set(ask(FIND, text="ours")) == set(ids)
    assert ask(FIND, text="second") == []
    assert [ask(DESCRIBE, id=each, text=None) for each in (*ids, namespace)] == ["second"] * 3 + [None]


@pytest.mark.parametrize(
    ("document", "subject", "variables", "code"),
    [
        (ADD, "id", {"key": " "}, "BAD_INPUT"),
        (ADD, "id", {"key": "k" * 5000}, "LIMIT_EXCEEDED"),
        (DESCRIBE, "id", {"text": "d" * 70_000}, "LIMIT_EXCEEDED"),
        (ADD, "currentVersion { id }", {"key": "k"}, "BAD_INPUT"),
        (ADD, None, {"id": "", "key": "k"}, "BAD_INPUT"),
        (ADD, None, {"id": "d" * 19, "key": "k"}, "NOT_FOUND"),
        (ADD, None, {"id": "c" + "z" * 30, "key": "k"}, "NOT_FOUND"),
        (DESCRIBE, None, {"id": "0" * 19}, "NOT_FOUND"),
        (LINK, None, {"d": ref("A"), "a": ref("A")}, "BAD_INPUT"),
        (LINK, None, {"d": ref("A"), "a": ref("B")}, "NOT_FOUND"),
        (UNLINK, None, {"a": ref("B")}, "NOT_FOUND"),
    ],
    ids=range(11),
)
def test_a_bad_edit_changes_nothing(gateway, ask, document, subject, variables, code):
    gateway.send(dataset("A").schema("x"))
    named = {"id": ask.dataset("A", subject)} if subject else {}
    assert gateway.error(document, **variables, **named)["extensions"]["code"] == code
    assert ask("{ datasets(filter: {deleted: INCLUDE}) { nodes { name description tags { key } } } }") == [
        {"name": "A", "description": None, "tags": []}
    ]


def two_pipelines():
    """Nothing joins the one that writes B to the one that reads P. Both have past lineage too."""
    parent = run("app").at("07:00")
    return [
        run("J").at("08:00").reads("old").writes(dataset("B").schema("x").column_lineage(x="old.x")),
        run("K").at("08:30").reads("P").writes(dataset("gone").column_lineage(z="P.x")),
        run("J").at("09:00").reads("A").writes(tagged("B", "b").column_lineage(x="A.x")),
        run("outer").under(parent).at("09:10", "09:20").writes(dataset("B").lifecycle("CREATE")),
        run("inner").under(parent).at("09:12").writes(dataset("P").schema("x", "y").version("7")),
        run("K").at("10:00").reads("P").writes(dataset("C").column_lineage(z="P.x")),
        run("copy").at("11:00").reads("P").writes(dataset("B").column_lineage(x="P.x")),
    ]


@pytest.mark.parametrize("leaving", ["P", "B"])
def test_linking_joins_everything_and_unlinking_puts_it_all_back(gateway, ask, leaving):
    moments = [at("08:45")]
    gateway.send(*two_pipelines())
    apart = everything(gateway, moments)
    assert ask(LINK, d=ref("B"), a=ref("P")) == {"name": "B", "aliases": ["P"]}
    assert ask.lineage("A").edges == chains("A J B K C", "B copy B")
    assert set(ask.column_lineage("A", "x").depths) == {"A.x", "B.x", "C.z"}
    assert ask.versions("P", "producedBy { job { name } }") == ["copy", "inner", "J", "J"]
    assert ask(UNLINK, a=ref(leaving)) == {"name": leaving, "aliases": []}
    assert differences(apart, everything(gateway, moments)) == []


def test_an_unlinked_name_stays_apart_whatever_events_say(gateway, ask):
    def write(name):
        return run(f"make {name}").writes(dataset(name).schema(name).symlink("T"))

    gateway.send(write("p1"), write("p2"), run("read").reads("T"))
    assert ask(UNLINK, a=ref("p2")) == {"name": "p2", "aliases": []}
    gateway.send(write("p2"), write("p3"), dataset("p4").symlink("p2", type="LOCATION"))
    assert ask.dataset("T", "aliases { name }") == ["p1", "p3"]
    assert ask.dataset("T", "producers { nodes { name } }") == ["make p1", "make p3"]
    assert ask.dataset("p2", "columns { name }") == ["p2"]
    assert ask("{ datasets { nodes { name } } }") == ["T", "p2", "p4"]
    # The others were joined only through T.
    ask(UNLINK, a=ref("T"))
    assert ask("{ datasets { totalCount } }") == 5
    assert ask(LINK, d=ref("T"), a=ref("p2")) == {"name": "T", "aliases": ["p2"]}
    assert ask(LINK, d=ref("p2"), a=ref("T")) == {"name": "p2", "aliases": ["T"]}


def test_edits_go_with_their_name_through_joins_and_splits(gateway, ask):
    gateway.send(dataset("A").schema("x"), dataset("B").schema("x"))
    a, b = ask.dataset("A", "id"), ask.dataset("B", "id")
    ask(ADD, id=a, key="of a")
    ask(ADD, id=b, key="of b")
    ask(ADD, id=b, key="dropped")
    ask(DESCRIBE, id=ask.dataset("B", "columns { id }")[0], text="the key")
    gateway.send(dataset("B").symlink("A"))
    assert ask.dataset("A", "tags { key }") == ["dropped", "of a", "of b"]
    assert ask.dataset("A", "columns { description }") == ["the key"]
    ask(REMOVE, id=a, key="dropped")
    ask(UNLINK, a=ref("B"))
    assert [ask.dataset(name, "tags { key }") for name in "AB"] == [["of a"], ["of b"]]
    assert [ask.dataset(name, "columns { description }") for name in "AB"] == [[None], ["the key"]]
    assert ask('{ datasets(filter: {tag: "of b"}) { nodes { name } } }') == ["B"]
    assert ask(FIND, text="of b") == [b]


def test_deletion_takes_linked_names_together_and_split_ones_alone(gateway, ask):
    gateway.send(dataset("A"), dataset("B", "other"), dataset("C"))
    a = ask.dataset("A", "id")
    ask(LINK, d=ref("A"), a=ref("B", "other"))
    ask(DELETE, d=ref("B", "other"))
    for document, variables in [
        (UNLINK, {"a": ref("A")}),
        (LINK, {"d": ref("C"), "a": ref("A")}),
        (ADD, {"id": a, "key": "k"}),
    ]:
        assert gateway.error(document, **variables)["extensions"]["code"] == "NOT_FOUND"
    ask("mutation ($d: Ref!) { restoreDataset(dataset: $d) { id } }", d=ref("A"))
    ask(UNLINK, a=ref("B", "other"))
    ask('mutation { deleteNamespace(name: "other") { id } }')
    assert ask("{ datasets { nodes { name } } }") == ["A", "C"]
    gateway.send(dataset("B", "other"))
    assert ask('{ namespace(name: "other") { datasets { nodes { name } } } }') == ["B"]
