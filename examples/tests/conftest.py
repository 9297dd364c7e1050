"""Runs each example in its own environment, against a gateway that wants a token."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.questions import Questions

pytest_plugins = ["tests.conftest"]

EXAMPLES = Path(__file__).parents[1]
# Nothing else is inherited, so that no setting of the user's leads a producer to a real service.
INHERITED = ("JAVA_TOOL_OPTIONS", "LANG", "TMPDIR")


class Example:
    """A copy of an example's folder, and the means to run commands in it."""

    def __init__(self, name, folder, producer):
        self.programs = EXAMPLES.parent / f".venv-{name}" / "bin"
        if not self.programs.is_dir():
            pytest.fail(f"{self.programs.parent} is missing. `make test-producers` installs it.")
        self.folder = shutil.copytree(EXAMPLES / name, folder / name)
        self.environment = {key: os.environ[key] for key in INHERITED if key in os.environ} | {
            "PATH": f"{self.programs}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(folder),
            "DO_NOT_TRACK": "1",
            "OPENLINEAGE_URL": producer.url,
            "OPENLINEAGE_API_KEY": producer.token,
            "OPENLINEAGE_NAMESPACE": name,
        }

    def run(self, command, status=0):
        done = subprocess.run(
            command.split(), cwd=self.folder, env=self.environment, stdin=subprocess.DEVNULL
        )
        assert done.returncode == status, f"`{command}` ended with {done.returncode}"


@pytest.fixture(scope="module")
def emptied(_gateway):
    _gateway.clear()
    return _gateway


@pytest.fixture(scope="module")
def example(request, emptied, tmp_path_factory):
    """The one that the test module names as its `EXAMPLE`."""
    folder = tmp_path_factory.mktemp("example").resolve()
    producer = emptied.signed_in("producer")
    assert emptied.http.post("/api/v1/lineage", json={}).status_code == 401
    return Example(request.module.EXAMPLE, folder, producer)


@pytest.fixture(scope="module")
def ask(emptied, pipeline):
    """Asks about what the module's `pipeline` has sent."""
    return Questions(emptied.signed_in("reader"))
