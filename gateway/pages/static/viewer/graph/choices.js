// What the user has chosen to see in the graph, as the address holds it.

import { refOf } from "../api.js";
import { setParams } from "../router.js";

export const MOST_DEPTH = 20;
const DIRECTIONS = ["UPSTREAM", "DOWNSTREAM", "BOTH", "ANY"];
const NO_COLUMN = { column: null, namespace: null, dataset: null };

const listOf = (text) => text?.split(" ").filter(Boolean) ?? [];

export function choicesOf(entity, params) {
  const direction = params.direction?.toUpperCase();
  const dataset = params.dataset
    ? { namespace: params.namespace ?? "", name: params.dataset }
    : refOf(entity);
  // The page's own dataset is open until it is closed, and any other is closed until it is opened.
  const toggled = listOf(params.toggled);
  const own = entity.__typename === "Dataset" && !toggled.includes(entity.id) ? [entity.id] : [];
  return {
    direction: DIRECTIONS.includes(direction) ? direction : "BOTH",
    depth: Math.min(MOST_DEPTH, Math.max(1, parseInt(params.depth) || 2)),
    at: params.at,
    since: params.since,
    column: params.column && { dataset, name: params.column },
    indirect: Boolean(params.indirect),
    selected: params.selected,
    open: [...own, ...toggled.filter((id) => id !== entity.id)],
    expanded: ["UPSTREAM", "DOWNSTREAM"].flatMap((side) =>
      listOf(params[side.toLowerCase()]).map((id) => ({ id, side })),
    ),
  };
}

export function actionsOn(entity, params) {
  const toggle = (param, id) => {
    const ids = listOf(params[param]);
    setParams({ [param]: (ids.includes(id) ? ids.filter((other) => other !== id) : [...ids, id]).join(" ") });
  };
  return {
    toggleColumns: (id) => toggle("toggled", id),
    expand: (id, side) => toggle(side.toLowerCase(), id),
    select: (id) => setParams({ ...NO_COLUMN, selected: id }),
    light(dataset, column) {
      const other = dataset.id !== entity.id && { namespace: dataset.namespace, dataset: dataset.name };
      setParams({ ...NO_COLUMN, selected: null, column, ...other });
    },
  };
}
