// The Lineage tab of a job or dataset.

import { h, useMemo } from "../dom.js";
import { count, plural } from "../format.js";
import { Answer, Notice } from "../parts/states.js";
import { entityHref, go } from "../router.js";
import { Canvas } from "./canvas.js";
import { actionsOn, choicesOf } from "./choices.js";
import { CardDetails, ChangeDetails, ColumnDetails } from "./inspector.js";
import { NODE_LIMIT, useLineage } from "./loading.js";
import { sceneOf } from "./scene.js";
import { Toolbar } from "./toolbar.js";

function notices({ problems, path, past }, scene) {
  const texts = [
    scene.truncated &&
      `This graph is cut short at the nearest ${count(NODE_LIMIT)} nodes. Lower the depth, or pick one direction.`,
    path?.truncated && "This column's path is cut short; its farthest columns are left out.",
    scene.cards.size === 1 &&
      (past ? "It had no lineage this way at that time." : "No lineage is reported this way."),
  ];
  return h(
    "div.notices",
    problems.map((problem) => h(Notice, { tone: "bad" }, problem)),
    texts.map((text) => text && h(Notice, { tone: "warn" }, text)),
  );
}

function caption({ cards }, origin) {
  const jobs = [...cards.values()].filter(({ rows }) => !rows).length;
  const hint =
    !origin && [...cards.values()].some(({ rows }) => rows?.length) && " · Click a column to trace it";
  return h("p.caption", `${plural(cards.size - jobs, "dataset")}, ${plural(jobs, "job")}`, hint);
}

export function Lineage({ entity, params }) {
  const choices = choicesOf(entity, params);
  const answer = useLineage(entity, choices);
  const scene = useMemo(() => answer.data && sceneOf(answer.data), [answer.data]);
  const { direction, depth, at, since } = params;
  const actions = {
    ...actionsOn(entity, params),
    visit: (other) => go(entityHref(other, "lineage", { direction, depth, at, since })),
  };

  const stage = (data) => {
    const selected = scene.cards.get(choices.selected);
    // A walk lists the nearest first.
    const origin = choices.column && data.path?.nodes[0].column;
    const start = data.graphs[0].nodes[0].entity.id;
    const details =
      (selected && h(CardDetails, { entity: selected.entity, actions })) ||
      (origin && h(ColumnDetails, { origin, steps: scene.steps, indirect: choices.indirect, actions })) ||
      (since && data.diff && !answer.loading && h(ChangeDetails, { diff: data.diff, since, at }));
    return [
      h(
        "div.picture",
        h(Canvas, {
          scene,
          walk: data.walk,
          start,
          selected: selected?.id,
          origin,
          past: data.past,
          actions,
        }),
        notices(data, scene),
        caption(scene, origin),
      ),
      details,
    ];
  };
  return h(
    "div.lineage",
    h(Toolbar, { choices, cards: scene?.cards, select: actions.select }),
    h("div.stage", h(Answer, { of: answer }, stage)),
  );
}
