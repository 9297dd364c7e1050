import re

import pytest
from playwright.sync_api import expect

from tests.support.events import at, dataset, run, source


def step(job, read, written):
    """Copies `x`, filtered by `k`."""
    lineage = {"x": [f"{read}.x", source(f"{read}.k", "INDIRECT/FILTER")], "k": f"{read}.k"}
    return run(job).reads(read).writes(dataset(written).schema("x", "k").column_lineage(**lineage))


@pytest.fixture
def chain(gateway):
    gateway.send(
        step("ab", "A", "B"), step("bc", "B", "C"), step("cd", "C", "D"), step("de", "D", "E").fails()
    )


def test_direction_depth_and_the_frontier_choose_what_is_shown(viewer, chain):
    viewer.open("dataset", "ns", "C")
    viewer.expect_cards("A", "ab", "B", "bc", "C", "cd", "D", "de", "E")
    lefts = [viewer.card(name).bounding_box()["x"] for name in ("A", "ab", "B", "bc", "C", "cd", "D")]
    assert lefts == sorted(set(lefts))
    expect(viewer.button("Job de, Failed")).to_be_visible()

    viewer.button("Upstream").click()
    viewer.button("Less depth").click()
    viewer.expect_cards("B", "bc", "C")
    viewer.button("Show more upstream of B").click()
    viewer.expect_cards("A", "ab", "B", "bc", "C")
    expect(viewer.button("Show more upstream of B")).to_have_count(0)
    viewer.page.reload()
    viewer.expect_cards("A", "ab", "B", "bc", "C")


def test_a_column_lights_its_whole_path_even_past_the_depth(viewer, chain):
    viewer.open("dataset", "ns", "C", depth=1)
    viewer.button("Columns of D").click()
    viewer.card("D").get_by_title("Trace x").click()
    lit = viewer.page.locator(".column.lit bdi")
    expect(lit).to_have_text(["x"] * 5)
    expect(viewer.details.get_by_role("listitem").get_by_role("button")).to_have_text(
        ["C.x", "B.x", "A.x", "E.x"]
    )

    viewer.details.get_by_label("Follow joins and filters too").check()
    expect(lit.filter(has_text="k")).to_have_count(3)
    viewer.button("Close the details").click()
    viewer.expect_cards("B", "bc", "C", "cd", "D")

    viewer.open("dataset", "ns", "C", "lineage", column="gone", depth=1)
    expect(viewer.page.get_by_role("alert")).to_contain_text("no column named 'gone'")
    viewer.expect_cards("B", "bc", "C", "cd", "D")


def test_a_past_time_and_a_comparison(viewer, gateway):
    gateway.send(run("J").reads("old").writes("T").at("10:00"), run("J").reads("new").writes("T").at("12:00"))
    viewer.open("dataset", "ns", "T", at=at("11:00"))
    viewer.expect_cards("old", "J", "T")
    viewer.button("Compare").click()
    viewer.expect_cards("old", "new", "J", "T")
    expect(viewer.card("old")).to_have_class(re.compile("gone"))
    expect(viewer.details.locator("section")).to_have_text(["1 addednew→J", "1 removedold→J"])
    viewer.button("Now").click()
    viewer.expect_cards("new", "J", "T")


def test_the_mouse_and_the_keyboard_move_the_view_and_pick_cards(viewer, chain):
    viewer.open("dataset", "ns", "C")
    page, card = viewer.page, viewer.card("C")
    before = card.bounding_box()
    page.mouse.move(before["x"] + 20, before["y"] + 10)
    page.mouse.down()
    page.mouse.move(before["x"] + 70, before["y"] + 10, steps=3)
    page.mouse.up()
    assert card.bounding_box()["x"] == pytest.approx(before["x"] + 50, abs=1)
    expect(viewer.details).to_have_count(0)

    page.locator(".canvas").press("+")
    assert card.bounding_box()["width"] == pytest.approx(before["width"] * 1.25, abs=1)
    page.keyboard.press("0")
    assert card.bounding_box() == pytest.approx(before, abs=1)

    viewer.button("Dataset E").press("Enter")
    expect(viewer.details.get_by_role("heading")).to_have_text("E")
    viewer.button("Start here").press("Enter")
    viewer.expect_cards("C", "cd", "D", "de", "E")


def test_a_huge_graph_says_that_it_is_cut_short_and_draws_only_what_is_near(viewer, gateway):
    gateway.send(run("J").writes(*(f"T{number:04}" for number in range(2050))).event("COMPLETE"))
    viewer.open("job", "ns", "J")
    expect(viewer.main).to_contain_text("cut short at the nearest 2,000 nodes")
    expect(viewer.main).to_contain_text("1,999 datasets, 1 job")
    expect(viewer.card("J")).to_be_in_viewport()
    assert viewer.names.count() < 100

    viewer.button("Fit in view").click()
    expect(viewer.names).to_have_count(0)
    expect(viewer.page.locator("path.shape")).to_have_count(2)
    viewer.page.get_by_label("Find in graph").fill("t1")
    viewer.page.keyboard.press("Enter")
    expect(viewer.page.locator(".card.selected")).to_be_in_viewport()
