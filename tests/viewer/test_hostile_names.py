from playwright.sync_api import expect

from tests.support.events import dataset, run, source

MARKUP = "<img src=x onerror=alert(1)></script>\"'&amp;"
NAMESPACE = f"s3://a/../b?c=d#e%2F {MARKUP}"
NAME = f"../100% +é🚲\u202e{MARKUP}" + "x" * 300
COLUMN = f"a b&{MARKUP}"


def test_names_stay_text_in_every_view_and_fit_a_phone(viewer, gateway):
    table = (
        dataset(NAME, NAMESPACE)
        .schema({"name": COLUMN, "type": MARKUP, "description": MARKUP})
        .column_lineage(**{COLUMN: source("__proto__.constructor")})
        .facet("documentation", description=MARKUP)
        .facet("ownership", owners=[{"name": MARKUP}])
        .facet("tags", tags=[{"key": MARKUP, "value": MARKUP}])
        .facet(MARKUP, note=MARKUP)
    )
    writer = (
        run(NAME, NAMESPACE)
        .reads("__proto__")
        .writes(table)
        .job_facet("sql", query=f"SELECT '{MARKUP}'")
        .job_facet("sourceCodeLocation", type="git", url="javascript:alert(1)")
    )
    gateway.send(writer.id("first"), writer.id(MARKUP).facet("errorMessage", message=MARKUP).fails())
    ids = gateway.query("{ runs { nodes { id } } events { nodes { id } } }")
    page = viewer.page
    page.set_viewport_size({"width": 390, "height": 800})

    def check(*path):
        viewer.open(*path)
        expect(viewer.main).to_contain_text("onerror=alert(1)")
        page.evaluate("new Promise(requestAnimationFrame)")
        expect(page.locator("[aria-busy]")).to_have_count(0)
        expect(page.get_by_role("alert")).to_have_count(0)
        assert viewer.main.locator("img, script, [href^=javascript]").count() == 0, path
        assert page.evaluate("document.documentElement.scrollWidth") == 390, path

    for section in ("", "datasets", "jobs", "runs", "events"):
        check(section)
    for kind in ("run", "event"):
        check(kind, ids[f"{kind}s"]["nodes"][0]["id"])
    for tab in ("lineage", "runs", "code"):
        check("job", NAMESPACE, NAME, tab)
    for tab in ("versions", "health", "impact", "facets", "columns"):
        check("dataset", NAMESPACE, NAME, tab)

    viewer.panel("1 column").get_by_role("link", name="Lineage").click()
    assert page.get_by_role("heading", level=1).text_content() == NAME
    expect(viewer.details.get_by_role("heading", level=2)).to_have_text(COLUMN)
    viewer.details.get_by_role("button", name="__proto__.constructor").click()
    viewer.details.get_by_role("button", name=COLUMN).click()
    expect(viewer.details.get_by_role("heading", level=2)).to_have_text(COLUMN)
