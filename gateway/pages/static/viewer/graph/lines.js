// The edges. All of one look are a single SVG path, which keeps thousands of them cheap.

import { h } from "../dom.js";
import { overlaps } from "./layout.js";

// From the back to the front.
const LOOKS = ["faded", "plain", "removed", "added", "lit indirect", "lit"];
/** An edge that closes a cycle runs beside the one that opens it. */
const RETURN_OFFSET = 7;

function arrow(x, y, way) {
  return `M${x - 5 * way} ${y - 3.5}L${x - way} ${y}L${x - 5 * way} ${y + 3.5}`;
}

/** The pieces of a route that touch `area`. Routes that share a stretch give the same piece for it. */
function* pieces({ stretches, backward }, area) {
  const drop = backward ? RETURN_OFFSET : 0;
  for (let at = 1; at < stretches.length; at++) {
    const [from, to] = [stretches[at - 1], stretches[at]];
    const [x, y, endY, isLast] = [from.right, from.y + drop, to.y + drop, at === stretches.length - 1];
    const box = {
      x: Math.min(x, to.left),
      y: Math.min(y, endY),
      width: Math.abs(to.right - x),
      height: Math.abs(endY - y),
    };
    if (!overlaps(box, area)) continue;
    const bend = Math.max(20, Math.abs(to.left - x) / 2);
    yield `M${x} ${y}C${x + bend} ${y} ${to.left - bend} ${endY} ${to.left - 2} ${endY}${isLast ? "" : `H${to.right}`}`;
    if (backward ? at === 1 : isLast) yield backward ? arrow(x, y, -1) : arrow(to.left, endY, 1);
  }
}

export function lines({ routes, steps }, lookOf, area) {
  const paths = new Map(LOOKS.map((look) => [look, new Set()]));
  const draw = (route, look) => {
    for (const piece of pieces(route, area)) paths.get(look).add(piece);
  };
  routes.forEach((route) => draw(route, lookOf(route.edge)));
  steps.forEach((step) => draw(step, step.indirect ? "lit indirect" : "lit"));
  return LOOKS.map(
    (look) => paths.get(look).size > 0 && h("path.line", { class: look, d: [...paths.get(look)].join("") }),
  );
}

/** From far away, where no name could be read, a card is a plain shape. */
export function shapes(cards, lookOf) {
  const shape = ({ x, y, width, height }) => `M${x} ${y}h${width}v${height}H${x}z`;
  return [...Map.groupBy(cards, lookOf)].map(([look, alike]) =>
    h("path.shape", { class: look, d: alike.map(shape).join("") }),
  );
}
