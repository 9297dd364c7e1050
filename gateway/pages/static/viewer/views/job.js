// A job's page.

import { h } from "../dom.js";
import { EntityPage, Facets, HEADING } from "../entity/page.js";
import { Retention } from "../entity/retention.js";
import { HOUR, MINUTE, dateTime, duration, words } from "../format.js";
import { Lineage } from "../graph/lineage.js";
import { Bars } from "../parts/charts.js";
import { Code } from "../parts/code.js";
import { StateFilter } from "../parts/filters.js";
import { Panel } from "../parts/frames.js";
import { entityLink, entityLinks, facts, outsideLink, runLink, when } from "../parts/labels.js";
import { Empty, Missing, Query } from "../parts/states.js";
import { Pages, table } from "../parts/tables.js";
import { href } from "../router.js";
import { JOB_COLUMNS, JOB_ROW } from "./catalog.js";
import { RUN_COLUMNS, RUN_ROW } from "./runs.js";

const JOB = `
query Job($namespace: String!, $name: String!) {
  job(namespace: $namespace, name: $name, includeDeleted: true) {
    ...Heading
    processingType
    latestRun { id state startedAt }
    parent { __typename namespace name }
    children(first: 1) { nodes { id } }
  }
}
${HEADING}`;
const RUNS = `
query Runs($id: ID!, $states: [RunState!], $after: String) {
  node(id: $id) {
    ... on Job {
      runs(states: $states, after: $after) { nodes { ...RunRow } pageInfo { hasNextPage endCursor } }
    }
  }
}
${RUN_ROW}`;
const CODE = `
query Code($id: ID!) {
  node(id: $id) {
    ... on Job {
      sql sourceCodeUrl
      inputs { __typename namespace name }
      outputs { __typename namespace name }
    }
  }
}`;
const CHILDREN = `
query Children($id: ID!, $after: String) {
  node(id: $id) {
    ... on Job {
      children(after: $after) { nodes { ...JobRow } pageInfo { hasNextPage endCursor } }
    }
  }
}
${JOB_ROW}`;

function timeline(runs) {
  const bar = ({ id, state, startedAt, endedAt, durationMs }) => {
    const time = Date.parse(startedAt ?? endedAt);
    const value = durationMs ?? (state === "RUNNING" ? Math.max(0, Date.now() - time) : 0);
    const text = `${dateTime(time)}: ${state.toLowerCase()}, ${duration(value)}`;
    return { time, text, href: href(["run", id]), parts: [{ value, look: state.toLowerCase() }] };
  };
  const bars = runs.filter((run) => run.startedAt ?? run.endedAt).map(bar);
  const unit = [HOUR, MINUTE].find((size) => bars.some(({ parts }) => parts[0].value > size)) ?? 1000;
  return bars.length > 0 && h(Bars, { label: "How long each run took", bars, format: duration, unit });
}

function Runs({ entity, params: { state } }) {
  const variables = { id: entity.id, states: state && [state.toUpperCase()] };
  const events = h(
    "a.button",
    { href: href(["events"], { namespace: entity.namespace, job: entity.name }) },
    "Raw events",
  );
  return h(
    Panel,
    { title: "Runs", actions: [h(StateFilter), events] },
    h(
      Pages,
      { query: RUNS, variables, pick: ({ node }) => node.runs, empty: ["No runs to show"] },
      (runs) => [timeline(runs), table(RUN_COLUMNS, runs)],
    ),
  );
}

function SourceCode({ entity }) {
  return h(
    Query,
    { query: CODE, variables: { id: entity.id } },
    ({ node: { sql, sourceCodeUrl, inputs, outputs } }) =>
      h(
        Panel,
        { title: "Code" },
        facts([
          ["Reads", entityLinks(inputs)],
          ["Writes", entityLinks(outputs)],
          ["Source", outsideLink(sourceCodeUrl)],
        ]),
        sql ? h(Code, { text: sql, language: "sql" }) : h(Empty, { title: "This job reports no SQL" }),
      ),
  );
}

function Children({ entity }) {
  const pages = { query: CHILDREN, variables: { id: entity.id }, pick: ({ node }) => node.children };
  const empty = ["No job runs under this one"];
  return h(
    Panel,
    { title: "Jobs that run under it" },
    h(Pages, { ...pages, empty }, (jobs) => table(JOB_COLUMNS, jobs)),
  );
}

const TABS = {
  lineage: Lineage,
  runs: Runs,
  code: SourceCode,
  children: Children,
  retention: Retention,
  facets: Facets,
};

export function Job({ path: [namespace, name, tab], params }) {
  return h(Query, { query: JOB, variables: { namespace, name }, aside: true }, ({ job }) => {
    if (!job) return h(Missing, { what: "job" });
    const { latestRun, parent, processingType, children } = job;
    const notes = [
      latestRun && h("span.note", runLink(latestRun), latestRun.startedAt && when(latestRun.startedAt)),
      parent && h("span.note", "Part of", entityLink(parent)),
      processingType !== "BATCH" && h("span.chip", words(processingType)),
    ];
    // A pipeline seldom has lineage of its own; its tasks do.
    const first = children.nodes.length ? "children" : "lineage";
    return h(EntityPage, { entity: job, tabs: TABS, tab: tab || first, notes, params });
  });
}
