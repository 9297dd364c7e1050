"""Reads what a failed Neo4j wrote, for one line that names the cause and the remedy."""

import re
import shutil

from graph_store.embedded.disk import disk_full
from graph_store.embedded.home import Home
from graph_store.errors import SetupError

# With less room than this, Neo4j may not even have been able to log why it failed.
NEARLY_FULL_BYTES = 2**20
ADMIN_CAUSE = re.compile(r"^Caused by: org.neo4j.cli.CommandFailedException: (.+)", re.MULTILINE)
ERROR = re.compile(r"^\S+ ERROR (.+)", re.MULTILINE)
CAUSE = re.compile(r"^Caused by: (?:[\w.$]+: )?(.+)", re.MULTILINE)
# The JVM follows the reason that it cannot start with lines that say only that it cannot.
TELLING_LINE = re.compile(r"^(?!Error: (?:A fatal|Could not create))\S.*", re.MULTILINE)
MEMORY = re.compile("heap|OutOfMemory|memory configuration|page cache", re.IGNORECASE)


def failure_to_start(home: Home, port: int) -> SetupError:
    logs = [file for file in (home.debug_log, home.log, home.console) if file.exists()]
    output = "\n".join(file.read_text(errors="replace") for file in logs)
    if "Address already in use" in output:
        return SetupError(
            f"Port {port} of the private Neo4j is in use by another program. "
            "Start the gateway again, and it will choose a free one."
        )
    remedy = f"See the logs in {home.log.parent}."
    if MEMORY.search(_cause(output)):
        remedy = "Set GATEWAY_NEO4J_HEAP and GATEWAY_NEO4J_PAGE_CACHE to sizes that suit this machine."
    return failure(home, "start the private Neo4j", output, remedy)


def failure(home: Home, task: str, output: str, remedy: str) -> SetupError:
    if "No space left on device" in output or shutil.disk_usage(home.folder).free < NEARLY_FULL_BYTES:
        return disk_full(home.data_dir)
    return SetupError(f"Cannot {task}: {_cause(output)}. {remedy}")


def _cause(output: str) -> str:
    """The admin tool's reason, else the deepest cause of the last exception, else the last error or line."""
    lines = (
        ADMIN_CAUSE.findall(output)
        or CAUSE.findall(output)
        or ERROR.findall(output)
        or TELLING_LINE.findall(output)
    )
    return lines[-1].strip().rstrip(".")[:300] if lines else "it ended without a word"
