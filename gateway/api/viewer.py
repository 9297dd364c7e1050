"""Who the caller is."""

import strawberry

from gateway.access.viewer import Role
from gateway.api.arguments import about
from gateway.api.context import Info

strawberry.enum(
    Role,
    description="READER queries and subscribes. PRODUCER sends events. EDITOR does both, and edits the "
    "catalog. ADMIN also purges, runs retention and has the gateway read or move files.",
)


@strawberry.type(description="The caller.")
class Viewer:
    name: str | None = about("The name of its token, or its identity provider's; null on an open gateway.")
    role: Role = about("What it may do.")


@strawberry.type
class ViewerQueries:
    @strawberry.field(description="Who the gateway takes the caller to be.")
    def viewer(self, info: Info) -> Viewer:
        return Viewer(name=info.context.viewer.name, role=info.context.viewer.role)
