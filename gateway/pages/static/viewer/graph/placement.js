// The third step of the layout: the height of each slot, so that links run as level as the order allows.
// A slot's `y` is where its links meet it; it takes up `above` and `below` that.

const ROUNDS = 12;

/** The heights nearest to those wanted, by least squares, that keep the order and overlap nothing. */
function settle(layer, wanted) {
  const blocks = [];
  let offset = 0;
  const offsets = layer.map((slot, at) => (offset += at ? layer[at - 1].below + slot.above : 0));
  layer.forEach((slot, at) => {
    const weight = slot.left.length + slot.right.length || 1;
    const block = { start: at, weight, y: wanted(slot) - offsets[at] };
    while (blocks.length && blocks.at(-1).y > block.y) {
      const upper = blocks.pop();
      block.y = (upper.y * upper.weight + block.y * block.weight) / (upper.weight + block.weight);
      block.weight += upper.weight;
      block.start = upper.start;
    }
    blocks.push(block);
  });
  blocks.forEach(({ start, y }, index) => {
    const end = blocks[index + 1]?.start ?? layer.length;
    for (let at = start; at < end; at++) layer[at].y = Math.round(y) + offsets[at];
  });
}

function meanOf(neighbours, otherwise) {
  return neighbours.length ? neighbours.reduce((sum, { y }) => sum + y, 0) / neighbours.length : otherwise;
}

export function place(layers) {
  const backwards = layers.toReversed();
  layers.forEach((layer) => settle(layer, () => 0));
  for (let round = 0; round < ROUNDS; round++) {
    for (const layer of round % 2 ? backwards : layers) {
      settle(layer, (slot) => meanOf([...slot.left, ...slot.right], slot.y));
    }
  }
  // Averaging leaves a chain on a gentle slope. Level each from the layer that is hardest to move.
  const fullest = layers.indexOf(layers.reduce((most, layer) => (layer.length > most.length ? layer : most)));
  layers.slice(fullest + 1).forEach((layer) => settle(layer, (slot) => meanOf(slot.left, slot.y)));
  layers
    .slice(0, fullest)
    .reverse()
    .forEach((layer) => settle(layer, (slot) => meanOf(slot.right, slot.y)));
}
