"""GraphiQL in Chromium, under a path prefix, in front of a small API that wants a token."""

import socket
import threading
from collections.abc import AsyncGenerator
from urllib.parse import urlencode

import pytest
import strawberry
import uvicorn
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Mount, Route, WebSocketRoute
from strawberry.asgi import GraphQL

from gateway.cli.database import cache_of
from gateway.pages import graphiql_page, routes
from gateway.settings import load_settings
from tests.support.browser import browser, page  # noqa: F401

expect.set_options(timeout=20_000)


@strawberry.type
class Query:
    @strawberry.field
    def shout(self, text: str) -> str:
        return text.upper()


@strawberry.type
class Subscription:
    @strawberry.subscription
    async def signed_in_as(self, info: strawberry.Info) -> AsyncGenerator[str, None]:
        yield info.context["connection_params"]["Authorization"]


class Api(GraphQL):
    async def __call__(self, scope, receive, send):
        if scope.get("method") == "GET":
            answer = graphiql_page()
        elif scope["type"] == "http" and (b"authorization", b"Bearer right") not in scope["headers"]:
            answer = Response(status_code=401)
        else:
            answer = super().__call__
        await answer(scope, receive, send)


@pytest.fixture(scope="module")
def url():
    api = Api(strawberry.Schema(Query, subscription=Subscription))
    inner = [Route("/graphql", api), WebSocketRoute("/graphql", api), *routes(cache_of(load_settings()))]
    server = uvicorn.Server(uvicorn.Config(Starlette(routes=[Mount("/team", routes=inner)]), log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/team/"
        server.should_exit = True
        thread.join()


def sign_in(page, token):  # noqa: F811
    page.get_by_label("Token").fill(token)
    page.get_by_role("button", name="Sign in").click()


def test_links_run_after_signing_in_with_no_outside_request(page, url):  # noqa: F811
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: "Security Policy" in message.text and complaints.append(message.text))
    link = {"query": "query Loud($t: String!) { shout(text: $t) }", "variables": '{"t": "<b>é"}'}
    page.goto(f"{url}graphql?{urlencode(link)}")
    sign_in(page, "wrong")
    expect(page.get_by_text("did not accept")).to_be_visible()
    sign_in(page, "right")
    page.locator(".graphiql-execute-button").click()
    expect(page.locator(".result-window")).to_contain_text("<B>É")

    page.goto(f"{url}graphql?{urlencode({'query': 'subscription { signedInAs }'})}")
    page.locator(".graphiql-execute-button").click()
    expect(page.locator(".result-window")).to_contain_text("Bearer right")

    examples = page.request.get(f"{url}static/examples.json").json()
    tabs = page.get_by_role("tab")
    tabs.first.click()
    expect(tabs).to_have_count(len(examples) + 2)
    assert tabs.all_inner_texts()[: len(examples)] == [example["title"] for example in examples]
    assert [each for each in requests if not each.startswith((url, "data:"))] == []
    assert complaints == []


def test_preact_and_its_hooks_load_as_modules(page, url):  # noqa: F811
    page.goto(f"{url}graphql")
    text = page.evaluate("""async () => {
        const { h, render } = await import("./static/lib/preact.js");
        const { useState } = await import("./static/lib/preact-hooks.js");
        const root = document.createElement("div");
        render(h(() => useState("hooked")[0]), root);
        return root.textContent;
    }""")
    assert text == "hooked"
