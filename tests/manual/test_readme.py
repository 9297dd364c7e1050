import json
import re
import shlex
from pathlib import Path

README = (Path(__file__).parents[2] / "README.md").read_text()


def block(language, start=""):
    return re.search(rf"```{language}\n({start}.*?)```", README, re.DOTALL)[1]


def test_its_event_gives_its_query_that_answer(gateway):
    _, url, _, event = shlex.split(block("sh", "curl"))
    form = {"Content-Type": "application/x-www-form-urlencoded"}  # as curl sends it
    assert gateway.http.post(url.partition(":8000")[2], content=event, headers=form).status_code == 200
    assert gateway.query(block("graphql")) == json.loads(block("json"))
