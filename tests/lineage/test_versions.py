"""Dataset versions: who makes them, who reads them, and the current schema."""

import pytest

from tests.support.events import at, dataset, job, run


def test_a_completed_write_makes_a_version_at_the_runs_end(gateway, ask):
    write = (
        run("J").at("10:00", "10:10").writes(dataset("B").schema(x="int").version("7").lifecycle("OVERWRITE"))
    )
    gateway.send(write)
    assert ask.versions(
        "B", "createdAt snapshotId lifecycleChange producedBy { runId } fields { name type }"
    ) == [
        {
            "createdAt": at("10:10"),
            "snapshotId": "7",
            "lifecycleChange": "OVERWRITE",
            "producedBy": write.run_id,
            "fields": [{"name": "x", "type": "int"}],
        }
    ]
    assert ask.run(write, "outputs { version { id } }") == [ask.dataset("B", "currentVersion { id }")]


def test_reads_and_runs_that_do_not_complete_make_no_version(gateway, ask):
    gateway.send(
        run("J").writes("B").fails(), run("J").writes("B").aborts(), run("J").writes("B").unfinished()
    )
    gateway.send(run("K").reads(dataset("B").schema("x").version("1")))
    assert ask.dataset("B", "currentVersion { id } versions { totalCount }") == {
        "currentVersion": None,
        "versions": 0,
    }


@pytest.mark.parametrize("processing", ["STREAMING", "SERVICE"])
def test_a_streaming_run_makes_one_version_at_its_first_event(gateway, ask, processing):
    stream = run("J").job_type(processing=processing).writes("B")
    gateway.send(stream.event("RUNNING", "10:05"), stream.event("FAIL", "10:10"))
    gateway.send(stream.event("START", "10:00"))
    assert ask.versions("B", "createdAt") == [at("10:00")]


def test_a_run_is_streaming_by_the_latest_word_of_its_own_events(gateway, ask):
    corrected = run("J").writes("B")
    gateway.send(run("J").at("09:00").streaming(), run("J").at("09:30").writes("B").unfinished())
    gateway.send(corrected.streaming().event("START", "10:00"))
    gateway.send(corrected.job_type(processing="BATCH").event("RUNNING", "10:01"))
    assert ask.versions("B", "createdAt") == []


def test_a_late_failure_takes_back_the_version(gateway, ask):
    write = run("J").at("10:00", "10:10").writes(dataset("B").schema("y"))
    gateway.send(run("J").at("09:00", "09:10").writes(dataset("B").schema("x")), write)
    gateway.send(write.event("FAIL", "10:09"))
    assert ask.versions("B", "createdAt") == [at("09:10")]
    assert ask.dataset("B", "columns { name }") == ["x"]


def test_a_static_event_makes_a_version_only_if_it_says_what_the_dataset_holds(gateway, ask):
    a = dataset("A")
    gateway.send(a.at("10:00").schema("x"), a.at("10:01").version("1"), a.at("10:02").lifecycle("ALTER"))
    gateway.send(job("J").at("10:03").writes(a.schema("y")))
    gateway.send(a.at("11:00").facet("documentation", description="text"), a.at("11:01").schema())
    gateway.send(job("J").at("11:02").writes(a), job("K").at("11:03").reads(a.schema("z")))
    assert ask.versions("A", "createdAt") == [at(f"10:0{n}") for n in (3, 2, 1, 0)]
    assert ask.versions("A", "producedBy { id }") == [None] * 4


@pytest.mark.parametrize("order", [1, -1], ids=["outer first", "inner first"])
@pytest.mark.parametrize(("ending", "producers"), [("COMPLETE", ["insert"]), ("FAIL", [])])
def test_a_create_that_encloses_a_write_makes_no_version_of_its_own(gateway, ask, order, ending, producers):
    application = run("application")
    outer = run("create").at("10:00", "10:10").under(application).writes(dataset("T").lifecycle("CREATE"))
    inner = run("insert").under(application).writes("T")
    for events in [outer, [inner.event("START", "10:01"), inner.event(ending, "10:09")]][::order]:
        gateway.send(events)
    assert ask.versions("T", "producedBy { job { name } }") == producers


@pytest.mark.parametrize(
    "other",
    [
        run("insert").at("10:11").under(run("application").id("1")).writes("T"),
        run("insert").at("09:59", "10:05").under(run("application").id("1")).writes("T"),
        run("insert").at("10:01").under(run("application").id("2")).writes("T"),
        run("insert").at("10:01").under(run("application").id("1")).reads("T").writes("U"),
    ],
    ids=["began after", "began before", "another parent", "another output"],
)
def test_any_other_create_makes_a_version(gateway, ask, other):
    create = run("create").at("10:00", "10:10").under(run("application").id("1"))
    gateway.send(create.writes(dataset("T").lifecycle("CREATE")), other)
    assert "create" in ask.versions("T", "producedBy { job { name } }")


def test_an_old_version_leads_to_the_run_and_inputs_that_made_it(gateway, ask):
    first = run("J").reads("A").writes("B")
    gateway.send(first, run("J").reads("C").writes("B"))
    oldest = ask.versions("B", "producedBy { runId inputs { dataset { name } } }")[-1]
    assert oldest == {"runId": first.run_id, "inputs": ["A"]}


def test_a_read_is_of_the_latest_version_no_later_than_the_runs_first_event(gateway, ask):
    reader = run("K").at("10:30", "12:00").reads("B")
    gateway.send(reader, run("J").at("10:20", "10:40").writes("B"))
    assert ask.run(reader, "inputs { version { createdAt } }") == [None]
    for end in ("10:10", "10:30"):
        gateway.send(run("J").at("10:00", end).writes("B"))
        assert ask.run(reader, "inputs { version { createdAt } }") == [at(end)]
    assert ask.versions("B", "readBy { nodes { runId } }") == [[], [reader.run_id], []]


def test_a_read_that_names_a_version_is_of_that_version(gateway, ask):
    writes = [run("J").writes(dataset("B").version(each)) for each in "12"]
    reader = run("K").reads(dataset("B").version("1"))
    gateway.send(reader, *writes)
    assert ask.run(reader, "inputs { version { snapshotId } }") == ["1"]
    assert ask.versions("B", "readBy { totalCount }") == [0, 1]


def test_a_read_finds_a_version_written_under_another_name(gateway, ask):
    write, reader = run("J").writes("/t"), run("K").reads("T")
    gateway.send(write, reader, dataset("/t").symlink("T"))
    assert ask.run(reader, "inputs { version { producedBy { runId } } }") == [write.run_id]
    assert ask.versions("T", "readBy { nodes { runId } }") == [[reader.run_id]]


@pytest.mark.parametrize("merge", [run("J").at("11:00", "11:00"), run("J").at("11:00").streaming()])
def test_a_run_never_reads_its_own_version(gateway, ask, merge):
    gateway.send(run("load").at("10:00", "10:10").writes("A"), merge.reads("A").writes("A"))
    assert ask.run(merge, "inputs { version { createdAt } }") == [at("10:10")]
    assert ask.versions("A", "readBy { totalCount }") == [0, 1]


@pytest.mark.parametrize(
    "later",
    [
        run("J").writes("A"),
        run("J").writes(dataset("A").schema()),
        run("J").writes(dataset("A").schema("z")).fails(),
        run("K").reads(dataset("A").schema("x", "z")),
    ],
    ids=["a write with no schema", "an empty schema", "a failed write", "a read"],
)
def test_the_columns_are_those_of_the_latest_version_with_a_schema(gateway, ask, later):
    gateway.send(run("J").at("10:00").writes(dataset("A").schema("x", "y")), later)
    assert ask.dataset("A", "columns { name }") == ["x", "y"]


def test_a_readers_schema_counts_only_while_no_version_has_one(gateway, ask):
    gateway.send(run("K").reads(dataset("A").schema("old")), run("K").reads(dataset("A").schema("z")))
    assert ask.dataset("A", "columns { name }") == ["z"]
    gateway.send(run("J").at("10:00").writes(dataset("A").schema("y", "x")))
    assert ask.dataset("A", "columns { name }") == ["y", "x"]


def test_a_job_event_alone_gives_its_output_columns_that_take_tags(gateway, ask):
    tagged = dataset("B").schema(x="int").facet("tags", tags=[{"key": "pii", "value": "yes", "field": "x"}])
    gateway.send(job("J").writes(tagged))
    assert ask.dataset("B", "columns { name type tags { key } }") == [
        {"name": "x", "type": "int", "tags": ["pii"]}
    ]


def test_nested_fields_are_flattened_with_dots(gateway, ask):
    city = {"name": "city", "type": "string", "description": "Where"}
    gateway.send(dataset("A").schema({"name": "address", "type": "struct", "fields": [city]}, "id"))
    assert ask.dataset("A", "columns { name }")[-2:] == ["address.city", "id"]
    found = ask.dataset("A", 'column(name: "address.city") { name type description }')
    assert found == city | {"name": "address.city"}


def test_a_dropped_dataset_is_still_listed_and_a_write_brings_it_back(gateway, ask):
    gateway.send(run("J").at("09:00").writes(dataset("T").schema("x")))
    gateway.send(run("drop").at("10:00", "10:01").writes(dataset("T").lifecycle("DROP").schema()))
    assert ask("{ datasets { nodes { droppedAt deletedAt } } }") == [
        {"droppedAt": at("10:01"), "deletedAt": None}
    ]
    assert ask.versions("T", "lifecycleChange") == ["DROP", None]
    gateway.send(run("J").at("11:00").writes("T"))
    assert ask.dataset("T", "droppedAt") is None


def test_a_dataset_is_dated_by_its_events(gateway, ask):
    gateway.send(
        run("K").reads("A").event("COMPLETE", "11:00"), run("J").writes("A").event("COMPLETE", "10:00")
    )
    assert ask.dataset("A", "createdAt lastWrittenAt lastReadAt") == {
        "createdAt": at("10:00"),
        "lastWrittenAt": at("10:00"),
        "lastReadAt": at("11:00"),
    }
