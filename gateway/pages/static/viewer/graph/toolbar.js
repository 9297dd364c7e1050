// The graph's controls: direction, depth, time, and finding a card.

import { h } from "../dom.js";
import { DAY, MINUTE } from "../format.js";
import { IconButton, Segments, TimeFilter } from "../parts/controls.js";
import { setParams } from "../router.js";
import { MOST_DEPTH } from "./choices.js";

const DIRECTIONS = [
  ["UPSTREAM", "Upstream"],
  ["BOTH", "Both"],
  ["DOWNSTREAM", "Downstream"],
  ["ANY", "Connected"],
];
const DAYS_BACK = 10;
const TIMES = [
  ["now", "Now"],
  ["past", "Past"],
  ["compare", "Compare"],
];

/** A new walk starts without the steps that were added to the last. */
function rewalk(changes) {
  setParams({ upstream: null, downstream: null, ...changes });
}

/** Enter goes to the next card whose name has the text. */
function finder(cards, selected, select) {
  const onKeyDown = ({ key, target }) => {
    if (key !== "Enter") return;
    const text = target.value.trim().toLowerCase();
    const ids = [...cards.values()]
      .filter(({ entity }) => entity.name.toLowerCase().includes(text))
      .map(({ id }) => id);
    target.setCustomValidity(ids.length ? "" : "No name in this graph has that text.");
    if (target.reportValidity()) select(ids[(ids.indexOf(selected) + 1) % ids.length]);
  };
  const onInput = ({ target }) => target.setCustomValidity("");
  return h("input.finder", {
    type: "search",
    placeholder: "Find in graph",
    "aria-label": "Find in graph",
    onKeyDown,
    onInput,
  });
}

export function Toolbar({ choices: { direction, depth, at, since, selected }, cards, select }) {
  const time = since ? "compare" : at ? "past" : "now";
  const chooseTime = (mode) => {
    const then =
      since ?? at ?? new Date(Math.floor(Date.now() / MINUTE) * MINUTE - DAYS_BACK * DAY).toISOString();
    rewalk({ at: mode === "past" && then, since: mode === "compare" && then });
  };
  const step = (name, label, to) =>
    h(IconButton, { name, label, disabled: to < 1 || to > MOST_DEPTH, onClick: () => rewalk({ depth: to }) });
  return h(
    "div.toolbar",
    h(Segments, {
      label: "Direction",
      options: DIRECTIONS,
      value: direction,
      onChange: (value) => rewalk({ direction: value.toLowerCase() }),
    }),
    h(
      "div.stepper",
      step("minus", "Less depth", depth - 1),
      h("output", `Depth ${depth}`),
      step("plus", "More depth", depth + 1),
    ),
    h(Segments, { label: "Time", options: TIMES, value: time, onChange: chooseTime }),
    since && h(TimeFilter, { label: "From", param: "since" }),
    time !== "now" && h(TimeFilter, { label: since ? "To" : "As of", param: "at" }),
    cards && finder(cards, selected, select),
  );
}
