"""Keep a small store of today's format, with its answers, in tests/formats: python -m scripts.keep_format

Run it when a format is released. Those of earlier formats stay as they are, for every release to open.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from gateway.api.schema import schema
from graph_store.migrations import FORMAT
from scripts.format_questions import questions
from scripts.format_story import EVENTS, tell
from tests.support.gateway import Client
from tests.support.processes import finished, serving

KEPT = Path(__file__).parents[1] / "tests" / "formats"


def output_of(*arguments: object) -> str:
    done = finished(*arguments)
    if done.returncode:
        sys.exit(done.stderr)
    return str(done.stdout.strip())


def main() -> None:
    asked = list(questions(schema._schema))
    with TemporaryDirectory(prefix="kept-") as name:
        folder = Path(name)
        store, lake = folder / "store", folder / "lake"
        lake.mkdir()
        with serving(store, folder / "log", GATEWAY_STORAGE_ROOTS=lake) as (_, url):
            token = output_of("token", "create", "platform", "--role", "admin", "--data-dir", store)
            gateway = Client(url, token)
            tell(gateway, lake, schema._schema)
            answers = [{"query": each, "data": gateway.query(each)} for each in asked]
        print(output_of("backup", KEPT / f"{FORMAT}.dump", "--data-dir", store, "--overwrite"))
    kept = {"token": token, "events": EVENTS, "answers": answers}
    (KEPT / f"{FORMAT}.json").write_text(json.dumps(kept, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
