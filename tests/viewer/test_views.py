import json
import re
from datetime import UTC, datetime
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from tests.support.events import dataset, job, run


def test_an_empty_store_shows_an_event_that_fills_it(viewer, gateway):
    viewer.open()
    command = viewer.panel("Send one now").locator("pre").inner_text()
    assert command.startswith(f"curl {gateway.url}/api/v1/lineage ")
    gateway.send(json.loads(command.split("-d '")[1].rstrip("'")))
    viewer.link("orders").click()
    viewer.expect_cards("raw_orders", "clean_orders", "orders")


def test_the_dashboard_leads_to_lists_and_to_a_failure(viewer, gateway):
    now = datetime.now(UTC)
    night = run("night").at(now, now)
    broken = run("load").at(now, now).under(night).reads("A").writes("B").job_facet("sql", query="SELECT 1")
    gateway.send(night, broken.facet("errorMessage", message="Disk full").fails())
    viewer.open()
    expect(viewer.panel("Runs today").get_by_role("link", name="Failed")).to_have_text("Failed1")
    expect(viewer.panel("Activity").get_by_label("1 completed, 1 failed")).to_have_count(1)
    viewer.link("Jobs 2").click()
    viewer.page.get_by_label("State").select_option("failed")
    expect(viewer.main.locator("tbody .entity")).to_have_text(["load"])

    viewer.page.go_back()
    viewer.panel("Recent failures").get_by_role("link", name="load").click()
    expect(viewer.panel("Error")).to_contain_text("Disk full")
    expect(viewer.panel("SQL").locator("pre")).to_have_text("SELECT 1")
    viewer.link("night").click()
    expect(viewer.panel("Runs under it").locator(".track .failed")).to_have_count(1)

    viewer.open("job", "ns", "night")
    viewer.panel("Jobs that run under it").get_by_role("link", name="load").click()
    viewer.link("Runs").click()
    expect(viewer.panel("Runs").locator(".bar .failed")).to_have_count(1)


def test_lists_page_and_filter_and_open_their_query_in_graphiql(viewer, gateway):
    gateway.send(job("J").writes(*(f"T{number:02}" for number in range(60))))
    viewer.open("datasets")
    rows = viewer.main.locator("tbody .entity")
    expect(rows).to_have_count(50)
    viewer.button("Show more").click()
    expect(rows).to_have_count(60)
    viewer.page.get_by_label("Filter by name").fill("t59")
    expect(rows).to_have_text(["T59"])

    address = viewer.page.get_by_role("link", name="Open in GraphiQL").get_attribute("href")
    linked = {key: value for key, (value,) in parse_qs(urlsplit(address).query).items()}
    answer = gateway.query(linked["query"], **json.loads(linked["variables"]))
    assert [each["name"] for each in answer["datasets"]["nodes"]] == ["T59"]
    viewer.page.get_by_label("Filter by name").fill("nothing")
    expect(viewer.main).to_contain_text("No datasets match")


def test_search_needs_only_the_keyboard(viewer, gateway):
    gateway.send(run("load").writes(dataset("orders").schema("coupon_code")))
    viewer.open("jobs")
    expect(viewer.link("load")).to_be_visible()
    viewer.page.keyboard.press("/")
    viewer.page.get_by_role("combobox", name="Search").fill("coupon_code")
    expect(viewer.page.get_by_role("option", name="coupon_code")).to_be_visible()
    viewer.page.keyboard.press("Enter")
    expect(viewer.page.get_by_role("heading", level=1)).to_have_text("orders")
    expect(viewer.details.get_by_role("heading", level=2)).to_have_text("coupon_code")


def test_a_dataset_tells_its_history_health_and_impact(viewer, gateway):
    def written(rows, *columns):
        return dataset("B").schema(*columns).output_facet("outputStatistics", rowCount=rows, size=2000)

    check = {"assertion": "not_null", "column": "x", "success": False}
    checked = dataset("B").input_facet("dataQualityAssertions", assertions=[check])
    report = dataset("C").facet("ownership", owners=[{"name": "team:finance"}])
    gateway.send(
        run("ab").reads("A").writes(written(1200, "x")),
        run("ab").reads("A").writes(written(3400, "x", "y")),
        run("fetch").writes("A").fails(),
        run("bc").reads(checked).writes(report),
    )
    viewer.open("dataset", "ns", "B", "versions")
    expect(viewer.panel("Schema changes")).to_contain_text("+ y")
    expect(viewer.panel("Versions").locator("tbody tr")).to_contain_text(["3,400", "1,200"])
    expect(viewer.main.locator(".point")).to_have_count(4)

    viewer.link("1 upstream failure, 1 failed check").click()
    expect(viewer.panel("Upstream failures")).to_contain_text("fetch")
    expect(viewer.panel("Quality checks")).to_contain_text("not_null")
    viewer.link("Impact").click()
    expect(viewer.main.locator("tbody .entity")).to_have_text(["bc", "C"])
    expect(viewer.main).to_contain_text("Owners to tellteam:finance")


def test_a_raw_event_keeps_every_digit(viewer, gateway):
    gateway.send(run("J").facet("commit", snapshotId=2**62 + 1).event())
    viewer.open("events")
    viewer.main.get_by_role("link", name=re.compile(r"\d\d:\d\d:\d\d")).click()
    expect(viewer.main.locator("pre")).to_contain_text(f'"snapshotId": {2**62 + 1}')


def test_what_is_absent_or_unreachable_is_said(viewer):
    for path, what in [(["dataset", "ns", "A"], "dataset"), (["run", "x"], "run"), (["constructor"], "page")]:
        viewer.open(*path)
        expect(viewer.main).to_contain_text(f"There is no such {what}")
    viewer.page.context.set_offline(True)
    viewer.open("runs")
    expect(viewer.page.get_by_role("alert")).to_contain_text("Cannot reach the gateway")
    viewer.page.context.set_offline(False)
    viewer.button("Try again").click()
    expect(viewer.main).to_contain_text("No runs to show")


def test_it_works_under_a_path_prefix_and_keeps_the_chosen_theme(viewer, gateway):
    page, asked = viewer.page, []
    viewer.url += "/team"
    page.on("request", lambda request: asked.append(request.url))
    page.route("**/team/**", lambda route: route.continue_(url=route.request.url.replace("/team", "", 1)))
    viewer.open("jobs")
    viewer.button("Switch between light and dark").click()
    page.reload()
    expect(viewer.main).to_contain_text("No jobs yet")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    assert [url for url in asked if not url.startswith(viewer.url)] == []
