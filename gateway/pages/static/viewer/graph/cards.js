// A dataset is a card that opens into its columns; a job is a disc in the colour of its latest run.

import { h } from "../dom.js";
import { count, words } from "../format.js";
import { icon } from "../parts/icons.js";
import { entityHref } from "../router.js";

/** Lets a name wrap after its dots and underscores. */
function breakable(name) {
  return name.split(/(?<=[._/:-])/).map((part) => [part, h("wbr")]);
}

function expanders({ id, entity, more = {} }, actions) {
  const expander = (side) => {
    const label = `Show more ${side.toLowerCase()} of ${entity.name}`;
    const props = {
      class: side.toLowerCase(),
      title: label,
      "aria-label": label,
      onClick: () => actions.expand(id, side),
    };
    return h("button.expand", props, icon("plus"));
  };
  return Object.keys(more).map((side) => more[side] && expander(side));
}

function rowsOf({ entity, rows, lit, unlisted, open }, origin, actions) {
  const row = ({ name, type }) => {
    const isOrigin = origin?.dataset.id === entity.id && origin.name === name;
    const onClick = () => (isOrigin ? actions.select(null) : actions.light(entity, name));
    const props = {
      class: lit.has(name) && "lit",
      title: `Trace ${name}`,
      "aria-pressed": isOrigin,
      onClick,
    };
    return h("button.column", props, h("bdi.clipped", name), h("small.clipped", type));
  };
  return h(
    "div.columns",
    rows.map(row),
    unlisted > 0 && h("a.column", { href: entityHref(entity, "columns") }, `${count(unlisted)} more…`),
    open && rows.length === 0 && h("small.column", "No schema was reported"),
  );
}

export function Card({ card, looks, state, origin, actions }) {
  const { id, entity, label, x, y, width, height, rows, open } = card;
  const head = {
    title: `${entity.name}\n${entity.namespace}`,
    "aria-label": [`${entity.__typename} ${entity.name}`, state && words(state)].filter(Boolean).join(", "),
    onClick: () => actions.select(id),
    onDblClick: () => actions.visit(entity),
  };
  const frame = {
    "data-id": id,
    style: { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` },
  };
  if (!rows) {
    return h(
      "div.card.job",
      { ...frame, class: [...looks, state?.toLowerCase()] },
      h("button.head", head, h("bdi.label", breakable(label)), h("span.disc", icon(state ?? "job"))),
      expanders(card, actions),
    );
  }
  const toggle = { "aria-label": `Columns of ${entity.name}`, "aria-expanded": open, title: "Columns" };
  return h(
    "div.card.dataset",
    { ...frame, class: looks },
    h(
      "button.head",
      head,
      h("bdi.clipped", label),
      h("small", icon("dataset"), h("bdi.clipped", entity.namespace)),
    ),
    h("button.toggle", { ...toggle, onClick: () => actions.toggleColumns(id) }, icon("down")),
    (open || rows.length > 0) && rowsOf(card, origin, actions),
    expanders(card, actions),
  );
}
