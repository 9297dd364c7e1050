"""What the gateway serves to browsers: the viewer, GraphiQL, and the files under /static/."""

from gateway.pages.files import routes
from gateway.pages.html import graphiql_page, page
from gateway.pages.libraries import BROWSER

__all__ = ["BROWSER", "graphiql_page", "page", "routes"]
