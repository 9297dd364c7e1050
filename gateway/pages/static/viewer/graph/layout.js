// Lays a graph out in layers from left to right. It knows boxes and links, and nothing of the page.

import { order } from "./ordering.js";
import { place } from "./placement.js";
import { rank } from "./ranks.js";

const LAYER_GAP = 16;
const LINK_MARGIN = 6;
const MOST_EXTRA_GAP = 240;
/** Each layer that a link crosses costs a slot. Past its share of these, a link takes the straight way. */
const MOST_SLOTS = 30_000;

/** Links the slots of neighbouring layers. Long links from one node share their way for as long as they can. */
function thread(slots, links) {
  const trunks = new Map();
  const longest = Math.max(3, MOST_SLOTS / slots.length);
  const join = (left, right) => {
    left.right.push(right);
    right.left.push(left);
  };
  return links.map(({ from, to }) => {
    const backward = slots[from].layer > slots[to].layer;
    const [first, last] = backward ? [slots[to], slots[from]] : [slots[from], slots[to]];
    if (last.layer - first.layer > longest) return { backward, way: [first, last] };
    if (!trunks.has(first)) trunks.set(first, [first]);
    const trunk = trunks.get(first);
    while (first.layer + trunk.length < last.layer) {
      const slot = {
        layer: first.layer + trunk.length,
        left: [],
        right: [],
        above: LINK_MARGIN,
        below: LINK_MARGIN,
        width: 0,
      };
      join(trunk.at(-1), slot);
      trunk.push(slot);
      slots.push(slot);
    }
    const way = trunk.slice(0, last.layer - first.layer);
    join(way.at(-1), last);
    return { backward, way: [...way, last] };
  });
}

/** Each layer's left and right. Steep links get more room, or they would merge into one upright line. */
function columnsOf(layers) {
  let x = 0;
  return layers.map((layer) => {
    let [width, rise] = [0, 0];
    for (const slot of layer) {
      width = Math.max(width, slot.width);
      for (const { y } of slot.left) rise = Math.max(rise, Math.abs(y - slot.y));
    }
    const left = x + LAYER_GAP + Math.min(MOST_EXTRA_GAP, Math.round(rise / 12));
    x = left + width;
    return { left, right: x };
  });
}

/**
 * A node has an `id`, a `lane` (0 or 1), a `width`, a `height` and a `margin` above and below. Links meet it
 * `port` below its top and `inset` within its sides. An edge has the ids of its `source` and `target`.
 *
 * Returns a box for each id, as wide as the widest of its layer, and for each edge the level stretches
 * that it runs along, from left to right.
 */
export function layOut(nodes, edges) {
  const numbers = new Map(nodes.map(({ id }, number) => [id, number]));
  const drawn = edges.filter(({ source, target }) => source !== target);
  const links = drawn.map(({ source, target }) => ({ from: numbers.get(source), to: numbers.get(target) }));
  const ranks = rank(
    nodes.map(({ lane }) => lane),
    links,
  );
  const slots = nodes.map(({ width, height, port, inset, margin }, number) => ({
    layer: ranks[number],
    left: [],
    right: [],
    above: port + margin,
    below: height - port + margin,
    width,
    inset,
  }));
  const threads = thread(slots, links);
  const layers = order(slots, new Set(ranks).size);
  place(layers);

  const columns = columnsOf(layers);
  const stretch = ({ layer, y, inset = 0 }) => ({
    left: columns[layer].left + inset,
    right: columns[layer].right - inset,
    y,
  });
  const box = ({ id, height, port }, number) => {
    const { layer, y } = slots[number];
    const { left, right } = columns[layer];
    return [id, { x: left, y: y - port, width: right - left, height }];
  };
  return {
    boxes: new Map(nodes.map(box)),
    routes: threads.map(({ backward, way }, number) => ({
      edge: drawn[number],
      backward,
      stretches: way.map(stretch),
    })),
  };
}

export function boundsOf(boxes) {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { x, y, width, height } of boxes) {
    [left, top] = [Math.min(left, x), Math.min(top, y)];
    [right, bottom] = [Math.max(right, x + width), Math.max(bottom, y + height)];
  }
  return { x: left, y: top, width: right - left, height: bottom - top };
}

export function overlaps(one, other) {
  return (
    one.x <= other.x + other.width &&
    other.x <= one.x + one.width &&
    one.y <= other.y + other.height &&
    other.y <= one.y + one.height
  );
}
