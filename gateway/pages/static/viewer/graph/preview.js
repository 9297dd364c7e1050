// A still picture of the lineage around a job or dataset, which leads to the real graph.

import { kindAndRef, useQuery } from "../api.js";
import { h, useMemo } from "../dom.js";
import { Panel } from "../parts/frames.js";
import { Answer } from "../parts/states.js";
import { entityHref } from "../router.js";
import { Canvas } from "./canvas.js";
import { LINEAGE } from "./loading.js";
import { sceneOf } from "./scene.js";

const DEPTH = 3;
const LIMIT = 30;

export function Preview({ title, entity }) {
  const variables = { of: kindAndRef(entity), direction: "ANY", depth: DEPTH, limit: LIMIT, hidden: false };
  const answer = useQuery(LINEAGE, variables, { aside: true });
  const graph = answer.data?.lineage;
  const scene = useMemo(() => graph && sceneOf({ graphs: [graph] }), [graph]);
  const href = entityHref(entity, "lineage", { direction: "any", depth: DEPTH });
  const picture = () =>
    h(
      "a",
      { href, tabIndex: -1, "aria-hidden": true },
      h(
        "div",
        { inert: true },
        h(Canvas, { scene, walk: graph, start: graph.nodes[0].entity.id, actions: {} }),
      ),
    );
  return h(
    Panel,
    { title, actions: h("a.button", { href }, "Explore the graph") },
    h("div.preview", h(Answer, { of: answer }, picture)),
  );
}
