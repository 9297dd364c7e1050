"""The layout module by itself, in the browser."""

import json
from itertools import combinations, pairwise
from random import Random

import pytest

BOX = {"width": 90, "port": 9, "inset": 0, "margin": 5}
LAY_OUT = """async ([nodes, edges]) => {
  const { boxes, routes } = (await import("./static/viewer/graph/layout.js")).layOut(nodes, edges);
  return JSON.stringify([Object.fromEntries(boxes), routes]);
}"""


@pytest.fixture
def lay_out(gateway, page):
    page.goto(f"{gateway.url}/health")

    def call(size, pairs):
        nodes = [BOX | {"id": str(n), "lane": n % 2, "height": 30 + n % 5 * 20} for n in range(size)]
        edges = [{"source": str(source), "target": str(target)} for source, target in pairs]
        return json.loads(page.evaluate(LAY_OUT, [nodes, edges]))

    return call


def crossings(routes):
    links = {(a["right"], a["y"], b["y"]) for route in routes for a, b in pairwise(route["stretches"])}
    return sum(a[0] == b[0] and (a[1] - b[1]) * (a[2] - b[2]) < 0 for a, b in combinations(links, 2))


def overlap(a, b):
    axes = ("x", "width"), ("y", "height")
    return all(a[at] < b[at] + b[size] and b[at] < a[at] + a[size] for at, size in axes)


def test_boxes_never_overlap_and_only_cycles_point_left(lay_out):
    random = Random(1)
    for size in (1, 2, 7, 30, 80):
        pairs = sorted({(random.randrange(size), random.randrange(size)) for _ in range(2 * size)})
        for edges in (pairs, [(a, b) for a, b in pairs if a < b]):
            boxes, routes = lay_out(size, edges)
            assert not any(overlap(a, b) for a, b in combinations(boxes.values(), 2))
            assert len(routes) == sum(a != b for a, b in edges)
            for route in routes:
                source, target = (boxes[route["edge"][end]]["x"] for end in ("source", "target"))
                assert source > target if route["backward"] else source < target
            assert edges is pairs or not any(route["backward"] for route in routes)


def test_trees_have_no_crossings_and_chains_are_level(lay_out):
    random = Random(2)
    tree = [(random.randrange(child), child) for child in range(1, 60)]
    random.shuffle(tree)
    assert crossings(lay_out(60, tree)[1]) == 0

    boxes, _ = lay_out(9, pairwise(range(9)))
    assert len({box["y"] for box in boxes.values()}) == 1


def test_one_great_tangle_of_cycles_takes_bounded_work(lay_out):
    random = Random(3)
    boxes, routes = lay_out(2000, {(random.randrange(2000), target // 2) for target in range(4000)})
    assert len(boxes) == 2000
    assert sum(len(route["stretches"]) for route in routes) < 40_000
