"""The recipes and GraphiQL's examples of them, on the demo."""

import json
import re
import shlex
from datetime import UTC, datetime
from pathlib import Path

import typer
from typer.testing import CliRunner

from gateway.cli import impact
from gateway.pages.files import STATIC
from gateway.samples import demo
from tests.support.questions import unwrapped

RECIPES = (Path(__file__).parents[2] / "docs" / "recipes.md").read_text(encoding="utf-8")
QUERY = re.compile(r"```graphql\n(.*?)```\n(?:```(json|mermaid)\n(.*?)```)?", re.DOTALL)
COMMAND = re.compile(r"```console\n\$ lineage-gateway impact (.*?)\n(.*?)```", re.DOTALL)


def test_the_demo_answers_as_the_recipes_say(gateway):
    gateway.send(demo.events(datetime.now(UTC)))

    ((arguments, tree),) = COMMAND.findall(RECIPES)
    app = typer.Typer()
    app.command()(impact.command)
    result = CliRunner().invoke(app, [*shlex.split(arguments), "--url", gateway.url])
    assert (result.exit_code, result.stdout) == (3, tree)

    recipes = QUERY.findall(RECIPES)
    assert len(recipes) == RECIPES.count("```graphql")
    for document, language, shown in recipes:
        answer = gateway.query(document)
        if language == "json":
            assert answer == json.loads(shown)
        elif language == "mermaid":
            assert unwrapped(answer) == shown
        else:
            assert all(unwrapped(root) for root in answer.values()), document

    examples = sorted(STATIC.glob("examples/1[0-9]-*.graphql"))
    assert examples
    for example in examples:
        answer = gateway.query(example.read_text(encoding="utf-8"))
        assert all(unwrapped(root) for root in answer.values()), example.name
