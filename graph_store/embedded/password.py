"""The private Neo4j's random password. Without one, any web page could reach its port by WebSocket."""

import secrets
import shutil

from graph_store.embedded.home import Home, write_privately
from graph_store.embedded.jvm import Jvm


def ensure_password(home: Home, jvm: Jvm) -> None:
    if home.password_file.exists():
        return
    # Neo4j takes an initial password only while it makes its system database, which holds nothing
    # else of ours. Making that anew is how a store outlives the loss of its password file.
    for folder in ("databases/system", "transactions/system", "dbms"):
        shutil.rmtree(home.data / folder, ignore_errors=True)
    pending = home.folder / "pending-password"
    write_privately(pending, secrets.token_hex(24))
    # `@file` keeps the password out of the list of processes.
    jvm.admin("set the private Neo4j's password", "dbms", "set-initial-password", f"@{pending.name}")
    pending.replace(home.password_file)
