// One run: how it went, what it read and wrote, and the runs under it.

import { h } from "../dom.js";
import { UNKNOWN, count, dateTime, duration, exactTime } from "../format.js";
import { span } from "../parts/charts.js";
import { Code, facetList } from "../parts/code.js";
import { Page, Panel } from "../parts/frames.js";
import { entityLink, facts, runLink, stateLabel } from "../parts/labels.js";
import { Missing, Query } from "../parts/states.js";
import { LongTable, Pages, table } from "../parts/tables.js";
import { entityHref, href } from "../router.js";
import { JOB_OF_RUN, RUN_ROW } from "./runs.js";

const RUN = `
query Run($id: ID!) {
  node(id: $id) {
    ... on Run {
      ...RunRow
      runId nominalStartTime nominalEndTime sql facets
      parent { id job { name } }
      children(first: 1) { nodes { id } }
      inputs { ...Access }
      outputs { ...Access }
    }
  }
}

fragment Access on DatasetAccess {
  dataset { __typename namespace name }
  version { createdAt statistics { addedRecords } }
}
${RUN_ROW}`;
const CHILDREN = `
query Children($id: ID!, $after: String) {
  node(id: $id) {
    ... on Run {
      children(after: $after) { nodes { ...RunRow } pageInfo { hasNextPage endCursor } }
    }
  }
}
${RUN_ROW}`;
const READS = [
  ["Dataset", ({ dataset }) => entityLink(dataset)],
  ["Version of", ({ version }) => dateTime(version?.createdAt), "snug"],
];
const WRITES = [
  READS[0],
  ["Rows written", ({ version }) => count(version?.statistics.addedRecords), "number"],
];

function gantt(runs) {
  const start = (run) => Date.parse(run.startedAt ?? run.endedAt);
  const end = (run) => (run.endedAt ? Date.parse(run.endedAt) : Date.now());
  const dated = runs.filter(start);
  const [since, until] = [Math.min(...dated.map(start)), Math.max(...dated.map(end))];
  const columns = [
    JOB_OF_RUN,
    ["State", runLink, "snug"],
    ["Took", ({ durationMs }) => duration(durationMs), "number"],
    [
      "Timeline",
      (run) => (start(run) ? span(start(run), end(run), since, until, run.state.toLowerCase()) : UNKNOWN),
      "half",
    ],
  ];
  return table(columns, runs.toReversed());
}

function RunPage({ run }) {
  const { id, job, runId, parent, errorMessage, sql, inputs, outputs } = run;
  const actions = [
    h("a.button", { href: entityHref(job, "lineage") }, "Lineage"),
    h("a.button", { href: entityHref(job, "runs") }, "All its runs"),
    h(
      "a.button",
      { href: href(["events"], { namespace: job.namespace, job: job.name, run: runId }) },
      "Raw events",
    ),
  ];
  const children = {
    query: CHILDREN,
    variables: { id },
    pick: ({ node }) => node.children,
    empty: ["None"],
    aside: true,
  };
  const accesses = (title, columns, rows) =>
    rows.length > 0 && h(Panel, { title }, h(LongTable, { columns, rows }));
  return h(
    Page,
    { title: job.name, above: `Run ${runId}`, actions },
    h(
      Panel,
      facts([
        ["State", stateLabel(run.state)],
        ["Started", exactTime(run.startedAt)],
        ["Ended", exactTime(run.endedAt)],
        ["Took", duration(run.durationMs)],
        [
          "Covers",
          run.nominalStartTime &&
            [run.nominalStartTime, run.nominalEndTime].filter(Boolean).map(dateTime).join(" to "),
        ],
        ["Part of", parent && h("a", { href: href(["run", parent.id]) }, h("bdi", parent.job.name))],
      ]),
    ),
    errorMessage && h(Panel, { title: "Error" }, h("pre.error", errorMessage)),
    inputs.length + outputs.length > 0 &&
      h("div.pair", accesses("Inputs", READS, inputs), accesses("Outputs", WRITES, outputs)),
    run.children.nodes.length > 0 && h(Panel, { title: "Runs under it" }, h(Pages, children, gantt)),
    sql && h(Panel, { title: "SQL" }, h(Code, { text: sql, language: "sql" })),
    Object.keys(run.facets).length > 0 && h(Panel, { title: "Facets" }, facetList(run.facets)),
  );
}

export function Run({ path: [id] }) {
  return h(Query, { query: RUN, variables: { id }, exact: true }, ({ node }) =>
    node?.job ? h(RunPage, { run: node }) : h(Missing, { what: "run" }),
  );
}
