import re
from datetime import UTC, datetime
from pathlib import Path

import graphql

from gateway.samples import demo
from gateway.settings import Settings

ROOT = Path(__file__).parents[2]


def test_every_setting_is_documented():
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    assert [name for name in Settings.model_fields if name.upper() not in manual] == []


def test_links_between_the_docs_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            file = page.parent / (target or page.name)
            assert file.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def operations(page):
    blocks = re.findall(r"```graphql\n(.*?)```", page.read_text(), re.DOTALL)
    return [graphql.print_ast(each) for block in blocks for each in graphql.parse(block).definitions]


def test_every_operation_in_the_docs_is_valid():
    served = graphql.build_schema((ROOT / "schema.graphql").read_text())
    for page in ROOT.glob("docs/*.md"):
        for operation in operations(page):
            assert graphql.validate(served, graphql.parse(operation)) == [], page.name


def test_the_operations_on_deleting_run_on_the_demo(gateway):
    gateway.send(demo.events(datetime.now(UTC)))
    *others, purge = operations(ROOT / "docs/deleting.md")
    deleted, preview, _, applied = map(gateway.query, others)
    assert applied["applyRetention"]["runCount"] == preview["retentionPreview"]["runs"]["totalCount"]
    assert gateway.query(purge, id=deleted["deleteDataset"]["id"]) == {"purge": True}
