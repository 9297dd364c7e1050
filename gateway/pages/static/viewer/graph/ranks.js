// The first step of the layout: which layer, from the left, each node belongs to.

/** An order of the nodes in which every link points forward, but for those that close a cycle. */
function flowOrder(size, links) {
  const targets = Array.from({ length: size }, () => []);
  const fed = new Set(links.map(({ to }) => to));
  links.forEach(({ from, to }) => targets[from].push(to));
  const nodes = [...targets.keys()];
  const [seen, finished] = [new Set(), []];
  for (const root of [...nodes.filter((node) => !fed.has(node)), ...nodes]) {
    const stack = seen.has(root) ? [] : [root];
    while (stack.length) {
      seen.add(stack.at(-1));
      const next = targets[stack.at(-1)].pop();
      if (next === undefined) finished.push(stack.pop());
      else if (!seen.has(next)) stack.push(next);
    }
  }
  return finished.reverse();
}

/**
 * Nodes are numbered, and `lanes` has a 0 or 1 for each: the two lanes take alternate layers,
 * so that jobs never share one with datasets. Every layer that is returned has a node.
 */
export function rank(lanes, links) {
  const order = flowOrder(lanes.length, links);
  const place = new Map(order.map((node, index) => [node, index]));
  const [before, after] = [lanes.map(() => []), lanes.map(() => [])];
  for (const { from, to } of links) {
    const [left, right] = place.get(from) < place.get(to) ? [from, to] : [to, from];
    before[right].push(left);
    after[left].push(right);
  }

  const ranks = [...lanes];
  const gap = (one, other) => (lanes[one] === lanes[other] ? 2 : 1);
  for (const node of order) {
    for (const left of before[node]) ranks[node] = Math.max(ranks[node], ranks[left] + gap(left, node));
  }
  // All is now as far left as it can be. Move a node up to what it feeds unless that lengthens its links.
  for (const node of order.toReversed()) {
    if (after[node].length === 0 || after[node].length < before[node].length) continue;
    ranks[node] = after[node].reduce(
      (least, right) => Math.min(least, ranks[right] - gap(node, right)),
      Infinity,
    );
  }
  const used = [...new Set(ranks)].sort((one, other) => one - other);
  const layerOf = new Map(used.map((value, layer) => [value, layer]));
  return ranks.map((value) => layerOf.get(value));
}
