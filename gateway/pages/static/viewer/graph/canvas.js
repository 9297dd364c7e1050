// Draws a scene under a camera: only the part near the view, and from far away only shapes.

import { h, useLayoutEffect, useMemo, useRef, useState } from "../dom.js";
import { IconButton } from "../parts/controls.js";
import { Camera } from "./camera.js";
import { Card } from "./cards.js";
import { boundsOf, overlaps } from "./layout.js";
import { lines, shapes } from "./lines.js";
import { reach } from "./scene.js";

/** A graph of up to this many cards is drawn whole, so that the Tab key reaches every one. */
const FEW_CARDS = 150;
const MOST_CARDS = 450;
const READABLE_SCALE = 0.7;
const EVERYWHERE = { x: -1e9, y: -1e9, width: 2e9, height: 2e9 };

/** Keeps the drawn area while the view is inside it and not much smaller. */
function areaFor(view, area) {
  const inside = (start, size) =>
    view[start] >= area[start] && view[start] + view[size] <= area[start] + area[size];
  if (area && inside("x", "width") && inside("y", "height") && area.width < 3 * view.width) return area;
  const { x, y, width, height } = view;
  return { x: x - width / 2, y: y - height / 2, width: 2 * width, height: 2 * height };
}

/** What stands out: the lit column's path, else all that the selected card feeds or is fed by. */
function emphasis(scene, selected, origin) {
  if (origin) {
    const cards = [...scene.cards.values()].filter(({ lit, carries }) => lit.size || carries);
    return { ids: new Set(cards.map(({ id }) => id)), edges: new Set() };
  }
  if (!selected) return null;
  const { upstream, downstream } = reach(
    scene.routes.map(({ edge }) => edge),
    selected,
  );
  const edges = [...upstream, ...downstream];
  return {
    ids: new Set([selected, ...edges.flatMap(({ source, target }) => [source, target])]),
    edges: new Set(edges),
  };
}

/** A new `walk` is framed afresh; any other change of scene keeps the card last touched where it was. */
export function Canvas({ scene, walk, start, selected, origin, past, actions }) {
  const [frame, world, camera, touched, before] = [useRef(), useRef(), useRef(), useRef(start), useRef({})];
  const [nearby, setNearby] = useState(null);
  const stress = useMemo(() => emphasis(scene, selected, origin), [scene, selected, origin]);
  const { cards } = scene;
  const subject = origin?.dataset.id ?? selected;

  const fit = (least = 0) => {
    const wanted = origin ? [...stress.ids].map((id) => cards.get(id)) : cards.values();
    const bounds = boundsOf(wanted);
    const scale = camera.current.scaleToFit(bounds);
    const centre = cards.get(subject ?? start);
    camera.current.show(centre, Math.max(scale, least), bounds);
  };
  useLayoutEffect(() => {
    const onMove = ({ view }) => setNearby((area) => areaFor(view, area));
    camera.current = new Camera(frame.current, world.current, onMove);
    const observer = new ResizeObserver(() => onMove(camera.current));
    observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    const [was, is] = [before.current.cards?.get(touched.current), cards.get(touched.current)];
    const { scale } = camera.current;
    if (before.current.walk === walk && was && is)
      camera.current.pan((was.x - is.x) * scale, (was.y - is.y) * scale);
    else fit(READABLE_SCALE);
    before.current = { cards, walk };
  }, [scene]);
  // The panel of details may just have covered what it is about.
  useLayoutEffect(() => {
    const card = cards.get(subject);
    const { view, scale } = camera.current;
    const centre = card && { x: card.x + card.width / 2, y: card.y + card.port, width: 0, height: 0 };
    if (card && (scale < READABLE_SCALE / 2 || !overlaps(centre, view)))
      camera.current.show(card, Math.max(scale, READABLE_SCALE));
  }, [subject]);

  const area = cards.size <= FEW_CARDS ? EVERYWHERE : nearby;
  const drawn = area ? [...cards.values()].filter((card) => overlaps(card, area)) : [];
  const isFar = drawn.length > MOST_CARDS;
  const stateOf = ({ entity }) => (past ? undefined : entity.latestRun?.state);
  const looksOf = ({ id, gone }) => [
    id === start && "start",
    id === selected && "selected",
    gone && "gone",
    stress && !stress.ids.has(id) && "faded",
  ];
  const edgeLook = (edge) => edge.change ?? (!stress ? "plain" : stress.edges.has(edge) ? "lit" : "faded");
  const shapeLook = (card) => [...looksOf(card), stateOf(card)?.toLowerCase()].filter(Boolean).join(" ");

  const onClickCapture = ({ target }) =>
    (touched.current = target.closest(".card")?.dataset.id ?? touched.current);
  const onClick = ({ target, clientX, clientY }) => {
    if (target !== frame.current) return;
    const [{ left, top }, { view, scale }] = [target.getBoundingClientRect(), camera.current];
    const point = {
      x: view.x + (clientX - left) / scale,
      y: view.y + (clientY - top) / scale,
      width: 0,
      height: 0,
    };
    actions.select(drawn.find((card) => overlaps(card, point))?.id);
  };
  const onKeyDown = ({ key }) => (key === "0" ? fit() : key === "Escape" && actions.select(null));
  const onFocusIn = ({ target }) =>
    target !== frame.current && target.matches(":focus-visible") && camera.current.reveal(target);
  const label = "Lineage graph. Arrow keys pan, plus and minus zoom, and 0 fits it in view.";
  return [
    h(
      "div.canvas",
      {
        ref: frame,
        tabIndex: 0,
        role: "group",
        "aria-label": label,
        onClickCapture,
        onClick,
        onKeyDown,
        onFocusIn,
      },
      h(
        "div.world",
        { ref: world, class: isFar && "far" },
        h(
          "svg",
          { "aria-hidden": true },
          area && lines(scene, edgeLook, area),
          isFar && shapes(drawn, shapeLook),
        ),
        !isFar &&
          drawn.map((card) =>
            h(Card, { key: card.id, card, looks: looksOf(card), state: stateOf(card), origin, actions }),
          ),
      ),
    ),
    h(
      "div.zoom",
      h(IconButton, { name: "plus", label: "Zoom in", onClick: () => camera.current.zoom(1.25) }),
      h(IconButton, { name: "minus", label: "Zoom out", onClick: () => camera.current.zoom(0.8) }),
      h(IconButton, { name: "fit", label: "Fit in view", onClick: () => fit() }),
    ),
  ];
}
