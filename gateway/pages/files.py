"""The routes under /static/: our own files, the libraries' and the example queries."""

import hashlib
import mimetypes
from pathlib import Path

import orjson
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from gateway.pages.libraries import library_files
from graph_store.embedded import Cache

STATIC = Path(__file__).with_name("static")
# No URL carries a version, so a browser must ask whether its copy is still current.
HEADERS = {"Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff"}


def routes(cache: Cache) -> list[BaseRoute]:
    """Fetches the browser libraries if the cache lacks them."""
    files = {f"lib/{name}": content for name, content in library_files(cache).items()}
    files["examples.json"] = orjson.dumps(_examples())
    fixed = [_fixed_file(f"/static/{path}", content) for path, content in files.items()]
    return [*fixed, Mount("/static", _OwnFiles(directory=STATIC))]


def _examples() -> list[dict[str, str]]:
    """A tab for each example: `02-column-origin.graphql` is titled "Column origin"."""
    return [
        {"title": file.stem[3:].replace("-", " ").capitalize(), "query": file.read_text(encoding="utf-8")}
        for file in sorted(STATIC.glob("examples/[0-9][0-9]-*.graphql"))
    ]


def _fixed_file(path: str, content: bytes) -> Route:
    headers = HEADERS | {"ETag": f'"{hashlib.sha256(content).hexdigest()[:32]}"'}
    media_type, _ = mimetypes.guess_type(path)

    async def serve(request: Request) -> Response:
        if headers["ETag"] in request.headers.get("If-None-Match", ""):
            return Response(status_code=304, headers=headers)
        return Response(content, headers=headers, media_type=media_type)

    return Route(path, serve)


class _OwnFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(HEADERS)
        return response
