import json

from playwright.sync_api import expect

from tests.support.events import dataset, run

A = """{ dataset(namespace: "ns", name: "A") {
  description tags { key value } columns { tags { key } } versions { totalCount }
} }"""


def test_describing_tagging_hiding_and_restoring(viewer, gateway):
    gateway.send(run("J").writes(dataset("A").schema("x")))
    viewer.open("dataset", "ns", "A", "facets")
    viewer.submit("Describe A", "Save", text="All the orders.")
    viewer.submit("+ Tag", "Add", key="tier", value="gold")
    expect(viewer.link("tier: gold")).to_be_visible()
    stored = gateway.query(A)["dataset"]
    assert (stored["description"], stored["tags"]) == ("All the orders.", [{"key": "tier", "value": "gold"}])
    viewer.submit("Remove the tag tier", "Remove")
    expect(viewer.link("tier: gold")).to_have_count(0)

    viewer.submit("Hide", "Hide")
    expect(viewer.main).to_contain_text("This dataset was hidden")
    assert gateway.query(A)["dataset"] is None
    viewer.open("datasets", hidden="only")
    viewer.link("A").click()
    viewer.expect_cards("J", "A")
    viewer.submit("Restore", "Restore")
    expect(viewer.button("Hide")).to_be_visible()
    assert gateway.query(A)["dataset"]["tags"] == []


def test_a_policy_is_previewed_set_and_applied(viewer, gateway):
    gateway.send(*(run("J").writes("A") for _ in range(4)))
    viewer.open("dataset", "ns", "A", "retention")
    viewer.page.get_by_label("But keep the latest").fill("1")
    expect(viewer.panel("Try a policy")).to_contain_text("Versions to expire3")
    viewer.submit("Set this policy", "Set")
    expect(viewer.panel("Policy in force")).to_contain_text("not among the latest 1")
    assert gateway.query(A)["dataset"]["versions"]["totalCount"] == 4

    viewer.submit("Expire now", "Expire now")
    expect(viewer.panel("Sweeps").locator("tbody tr")).to_have_count(1)
    assert gateway.query(A)["dataset"]["versions"]["totalCount"] == 1
    viewer.submit("Remove", "Remove")
    expect(viewer.panel("Policy in force")).to_contain_text("All history is kept")


def test_a_schema_is_created_uploaded_and_registered(viewer, gateway):
    gateway.send(run("J").writes(dataset("A").schema(x="long", extra="string")))
    viewer.open("schemas")
    viewer.submit("New schema", "Create", name="orders")
    viewer.button("Upload a version").click()
    dialog = viewer.page.get_by_role("dialog")
    dialog.get_by_label("Format").select_option("AVRO")

    def upload(content):
        dialog.get_by_label("File").set_input_files(
            {"name": "o.avsc", "mimeType": "text/plain", "buffer": content}
        )
        viewer.button("Upload").click()

    avro = json.dumps(
        {"type": "record", "name": "Order", "fields": [{"name": "x", "type": "long"}]}, indent=1
    )
    upload(avro.encode("utf-16"))
    expect(dialog.get_by_role("alert")).to_contain_text("o.avsc is not UTF-8")
    upload(b"{")
    expect(dialog.get_by_role("alert")).to_contain_text("JSON")
    upload(avro.replace("\n", "\r\n").encode("utf-8-sig"))
    expect(viewer.panel("Fields of version 2").locator("tbody tr")).to_contain_text(["xlong"])

    viewer.open("dataset", "ns", "A", "registration")
    viewer.submit("Register a dataset", "Register", schemaName="orders", rawPath="/raw", publishPath="/out")
    expect(viewer.panel("Drift").locator("tbody tr")).to_contain_text(["extraNot registered"])
    viewer.link("orders, version 2").click()
    expect(viewer.panel("Used by").get_by_role("link")).to_have_text(["A"])


def test_a_token_signs_in_and_its_role_decides_the_buttons(viewer, gateway):
    gateway.send(run("J").writes("A"))
    reader, editor = (gateway.signed_in(role).http.headers["Authorization"] for role in ("reader", "editor"))

    def sign_in(token):
        viewer.page.get_by_label("Token").fill(token)
        viewer.page.keyboard.press("Enter")

    viewer.open("dataset", "ns", "A", "retention")
    sign_in("wrong")
    expect(viewer.page.get_by_role("dialog")).to_contain_text("did not accept")
    sign_in(reader)
    expect(viewer.panel("Try a policy")).to_be_visible()
    expect(viewer.main.get_by_role("button")).to_have_count(0)

    viewer.button("Sign out").click()
    sign_in(editor)
    expect(viewer.button("Hide")).to_be_visible()
    viewer.page.get_by_label("Older than").fill("1")
    expect(viewer.panel("Try a policy")).to_contain_text("Versions to expire")
    expect(viewer.button("Set this policy")).to_have_count(0)
