"""The pages themselves. Their URLs are all relative, so they work under any path prefix."""

from pathlib import Path

from starlette.responses import HTMLResponse, Response

from gateway.pages.files import HEADERS

POLICY = "; ".join(
    [
        "default-src 'self'",
        # GraphiQL's stylesheet embeds its fonts and icons.
        "font-src 'self' data:",
        "img-src 'self' data:",
        "base-uri 'none'",
        "form-action 'self'",
        "frame-ancestors 'none'",
    ]
)


def page(name: str) -> Response:
    """An HTML file of this folder, for a route at the gateway's top level."""
    # GraphiQL shares its URL with the API, and `Accept` tells them apart.
    headers = {"Content-Security-Policy": POLICY, "Referrer-Policy": "same-origin", "Vary": "Accept"}
    return HTMLResponse(Path(__file__).with_name(name).read_bytes(), headers=HEADERS | headers)


def graphiql_page() -> Response:
    return page("graphiql.html")
