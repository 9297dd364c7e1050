"""Which inputs feed which outputs, by column lineage or the explicit `lineage` facet."""

from tests.support.events import dataset, entry, job, run, source
from tests.support.questions import as_of, chains


def feeding(ask, name, **options):
    return set(ask.lineage(name, direction="UPSTREAM", depth=1, **options).depths) - {name, "J"}


def test_by_default_every_input_feeds_every_output(gateway, ask):
    gateway.send(run("J").reads("A1", "A2").writes("B1", "B2"))
    assert feeding(ask, "B1") == feeding(ask, "B2") == {"A1", "A2"}


def test_column_lineage_narrows_an_output_to_its_own_inputs_and_the_unexplained(gateway, ask):
    outputs = dataset("B1").column_lineage(y="A1.x"), dataset("B2").column_lineage(y="A2.x"), "B3"
    gateway.send(run("J").reads("A1", "A2", "lookup").writes(*outputs))
    assert feeding(ask, "B1") == {"A1", "lookup"}
    assert feeding(ask, "B2") == {"A2", "lookup"}
    assert feeding(ask, "B3") == {"A1", "A2", "lookup"}


def test_a_run_with_one_side_only_still_reads_or_writes(gateway, ask):
    gateway.send(run("load").writes("A"), run("report").reads("A"))
    assert ask.lineage("A").edges == chains("load A report")


def test_a_dropped_output_is_in_no_flow(gateway, ask):
    gateway.send(run("J").reads("A").writes("B", dataset("scratch").lifecycle("DROP")))
    assert ask.lineage(job="J").edges == chains("A J B")
    assert ask.versions("scratch", "lifecycleChange") == ["DROP"]


def test_explicit_entries_are_the_whole_truth(gateway, ask):
    contradicting = dataset("B1").column_lineage(y="A2.x")
    gateway.send(
        run("J").reads("A1", "A2").writes(contradicting, "B2").lineage(entry("B1", "A1"), entry("B2", "A2"))
    )
    assert (feeding(ask, "B1"), feeding(ask, "B2")) == ({"A1"}, {"A2"})


def test_what_explicit_entries_name_exists(gateway, ask):
    gateway.send(run("J").lineage(entry("B", "A")))
    assert ask("{ datasets { nodes { name } } }") == ["A", "B"]
    assert ask.lineage("A").edges == chains("A J B")


def test_datasets_that_the_entries_leave_out_attach_to_the_job_only(gateway, ask):
    gateway.send(run("J").reads("A", "config").writes("B", "log").lineage(entry("B", "A")))
    assert ask.lineage(job="J").edges == chains("A J B", "config J log")
    assert ask.lineage("config").edges == chains("config J")
    assert ask.lineage("log").edges == chains("J log")


def test_a_runs_explicit_entries_accumulate(gateway, ask):
    j = run("J")
    gateway.send(j.lineage(entry("B1", "A1")).event("START"), j.lineage(entry("B2", "A2")).event("COMPLETE"))
    assert (feeding(ask, "B1"), feeding(ask, "B2")) == ({"A1"}, {"A2"})


def test_a_run_does_not_inherit_the_entries_of_an_earlier_one(gateway, ask):
    gateway.send(run("J").lineage(entry("B", "A")), run("J").reads("C").writes("B"))
    assert feeding(ask, "B") == {"C"}


def test_an_explicit_entry_may_link_two_jobs(gateway, ask):
    gateway.send(run("K").lineage(entry("K", entry("J", kind="JOB"), kind="JOB")))
    assert ask.lineage(job="J").edges == ask.lineage(job="K").edges == chains("J K")
    assert ask.lineage(job="J").depths == {"J": 0, "K": 1}


def test_explicit_entries_give_column_edges(gateway, ask):
    fields = {"y": {"inputs": [source("A.x", "DIRECT/IDENTITY") | {"type": "DATASET"}]}}
    gateway.send(run("J").lineage(entry("B", "A", fields=fields)))
    assert ask.column_lineage("B", "y").edges == chains("A.x B.y")


def test_a_dataset_event_links_datasets_directly_until_the_next_or_a_deletion(gateway, ask):
    view = dataset("V")
    gateway.send(
        view.at("10:00").derived_from("A"), view.at("11:00").derived_from("B"), view.at("11:30").schema("x")
    )
    assert ask.lineage("V").edges == chains("B V")
    assert ask.lineage("B").depths == {"B": 0, "V": 1}
    gateway.send(view.at("12:00").facet("lineage", _deleted=True))
    held = [feeding(ask, "V", time=time) for time in (as_of("10:30"), as_of("11:45"), None)]
    assert held == [{"A"}, {"B"}, set()]


def test_deleting_a_jobs_lineage_facet_ends_its_declaration(gateway, ask):
    gateway.send(
        job("J").at("10:00").lineage(entry("B", "A")),
        job("J").at("11:00").job_facet("lineage", _deleted=True),
    )
    assert ask.lineage("A", time=as_of("10:30")).edges == chains("A J B")
    assert ask.lineage("A").edges == set()
