"""Which roles may do what. Anything that is not named here is for ADMIN alone."""

from collections.abc import Mapping, Set

from gateway.access.viewer import Role, Viewer
from graph_store.errors import Forbidden

Roles = tuple[Role, ...]

ADMINS: Roles = (Role.ADMIN,)
EDITORS: Roles = (Role.EDITOR, *ADMINS)
READERS: Roles = (Role.READER, *EDITORS)
PRODUCERS: Roles = (Role.PRODUCER, *EDITORS)
SIGNED_IN: Roles = tuple(Role)


def _granted(roles: Roles, *lines: str) -> dict[str, Roles]:
    return {name: roles for line in lines for name in line.split()}


ROUTES = {
    **_granted(SIGNED_IN, "/graphql"),
    **_granted(PRODUCERS, "/api/v1/lineage /api/v1/lineage/batch"),
    **_granted(READERS, "/metrics"),
}

ROOT_FIELDS: Mapping[str, Mapping[str, Roles]] = {
    "query": _granted(
        READERS,
        "__schema __type __typename node viewer",
        "namespace namespaces job jobs dataset datasets run runs events search tags overview activity",
        "lineage columnLineage lineagePath lineageDiff impact",
        "retentionPolicies retentionPreview retentionSweeps schema schemas",
    ),
    "mutation": {
        **_granted(PRODUCERS, "__typename ingestEvents"),
        **_granted(
            EDITORS,
            "deleteJob deleteDataset deleteNamespace restoreJob restoreDataset restoreNamespace",
            "addTag removeTag setDescription linkAlias unlinkAlias",
            "createSchema uploadSchema deleteSchema restoreSchema registerDataset",
        ),
        **_granted(
            ADMINS,
            "purge setRetentionPolicy removeRetentionPolicy applyRetention",
            "importIcebergSnapshots cleanFiles undoCleanFiles",
        ),
    },
    "subscription": _granted(READERS, "runTransitions"),
}

# Below the root, a field is for whoever may reach it. But these have the gateway look at files.
FILE_FIELDS = frozenset(["fileBackups", "rawPathExists", "publishPathExists"])


def is_public(method: str, path: str) -> bool:
    """Health and the browser's files, which hold none of the store's data."""
    return method in ("GET", "HEAD") and (path in ("/", "/health", "/health/live") or path[:8] == "/static/")


def check_route(viewer: Viewer, path: str) -> None:
    _check(viewer, path, ROUTES.get(path.rstrip("/"), ADMINS))


def check_operation(viewer: Viewer, kind: str, root_fields: Set[str], inner_fields: Set[str]) -> None:
    for name in root_fields:
        _check(viewer, name, ROOT_FIELDS[kind].get(name, ADMINS))
    for name in inner_fields & FILE_FIELDS:
        _check(viewer, name, ADMINS)


def _check(viewer: Viewer, subject: str, roles: Roles) -> None:
    if viewer.role not in roles:
        wanted = " or ".join(role.name for role in roles)
        raise Forbidden(f"`{subject:.100}` needs the role {wanted}, and this token's is {viewer.role.name}.")
