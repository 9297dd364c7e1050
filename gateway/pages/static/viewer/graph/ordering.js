// The second step of the layout: the order within each layer, chosen for few crossings.
// A slot is a node, or the place where a long link passes through a layer. It knows its `left` and `right`.

const SWEEPS = 12;

function number(layer) {
  layer.forEach((slot, index) => (slot.index = index));
}

/** Between a layer and the one before it, counted with a Fenwick tree. */
function crossings(layer, sizeBefore) {
  const tree = new Uint32Array(sizeBefore + 1);
  let [total, seen] = [0, 0];
  for (const { left } of layer) {
    for (const { index } of left) {
      total += seen;
      for (let at = index + 1; at > 0; at -= at & -at) total -= tree[at];
    }
    for (const { index } of left) {
      for (let at = index + 1; at <= sizeBefore; at += at & -at) tree[at] += 1;
    }
    seen += left.length;
  }
  return total;
}

/** Sorts by the mean place of the neighbours on one side. A slot with none there stays where it is. */
function sortBy(side, layer) {
  const movable = layer.filter((slot) => slot[side].length);
  const places = movable.map(({ index }) => index);
  for (const slot of movable)
    slot.pull = slot[side].reduce((sum, { index }) => sum + index, 0) / slot[side].length;
  movable.sort((one, other) => one.pull - other.pull).forEach((slot, at) => (layer[places[at]] = slot));
  number(layer);
}

/** Swaps neighbours wherever that alone removes crossings. */
function untangle(layer) {
  const gain = (upper, lower) => {
    let sum = 0;
    for (const side of ["left", "right"]) {
      for (const one of upper[side])
        for (const other of lower[side]) sum += Math.sign(one.index - other.index);
    }
    return sum;
  };
  for (let at = 1; at < layer.length; at++) {
    const [upper, lower] = [layer[at - 1], layer[at]];
    if (gain(upper, lower) <= 0) continue;
    [layer[at - 1], layer[at]] = [lower, upper];
    [lower.index, upper.index] = [at - 1, at];
  }
}

/** A first order that keeps each branch together, and so draws a tree without crossings. */
function depthFirst(slots, layerCount) {
  const layers = Array.from({ length: layerCount }, () => []);
  const seen = new Set();
  const stack = slots.toReversed();
  while (stack.length) {
    const slot = stack.pop();
    if (seen.has(slot)) continue;
    seen.add(slot);
    layers[slot.layer].push(slot);
    for (const next of [...slot.left, ...slot.right].reverse()) stack.push(next);
  }
  return layers;
}

export function order(slots, layerCount) {
  const layers = depthFirst(slots, layerCount);
  layers.forEach(number);
  let best = { count: Infinity };
  for (let sweep = 0; sweep <= SWEEPS; sweep++) {
    const count = layers.reduce((sum, layer, at) => sum + crossings(layer, layers[at - 1]?.length ?? 0), 0);
    if (count < best.count) best = { count, layers: layers.map((layer) => [...layer]) };
    if (count === 0) break;
    if (sweep % 2) layers.toReversed().forEach((layer) => sortBy("right", layer));
    else layers.forEach((layer) => sortBy("left", layer));
    layers.forEach(untangle);
  }
  return best.layers;
}
