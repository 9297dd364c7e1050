// Raw events: the list, and one as it was stored.

import { h } from "../dom.js";
import { UNKNOWN, exactTime } from "../format.js";
import { json } from "../parts/code.js";
import { FilterChip, Select } from "../parts/controls.js";
import { NamespaceFilter, PeriodFilter } from "../parts/filters.js";
import { Page, Panel } from "../parts/frames.js";
import { entityLink, facts, when } from "../parts/labels.js";
import { Missing, Query } from "../parts/states.js";
import { Pages, table } from "../parts/tables.js";
import { href } from "../router.js";

const ROW = "id eventTime eventType receivedAt job { __typename namespace name } run { id runId }";
const EVENTS = `
query Events($filter: EventFilter, $order: SortOrder!, $after: String) {
  events(filter: $filter, order: $order, after: $after) {
    nodes { ${ROW} }
    pageInfo { hasNextPage endCursor }
  }
}`;
const EVENT = `
query Event($id: ID!) {
  node(id: $id) {
    ... on Event { ${ROW} payload }
  }
}`;
const TONES = new Map([
  ["COMPLETE", "good"],
  ["FAIL", "bad"],
  ["ABORT", "warn"],
]);

const typeOf = ({ eventType, job }) => eventType ?? (job ? "JOB" : "DATASET");
const COLUMNS = [
  ["Time", ({ id, eventTime }) => h("a", { href: href(["event", id]) }, exactTime(eventTime)), "snug"],
  ["Type", (event) => h("span.chip", { class: TONES.get(event.eventType) }, typeOf(event)), "snug"],
  ["Job", ({ job }) => (job ? entityLink(job, "runs") : UNKNOWN)],
  [
    "Run",
    ({ run }) => (run ? h("a.plain", { href: href(["run", run.id]) }, h("code", run.runId)) : UNKNOWN),
    "roomy",
  ],
  ["Received", ({ receivedAt }) => when(receivedAt), "snug roomy"],
];

export function Events({ params: { namespace, job, run, since, until, order } }) {
  const subject = job ? { job: { namespace: namespace ?? "", name: job } } : { namespace };
  const variables = { filter: { ...subject, runId: run, since, until }, order: order ? "ASC" : "DESC" };
  const pages = { query: EVENTS, variables, pick: ({ events }) => events, empty: ["No events to show"] };
  return h(
    Page,
    { title: "Events" },
    h(
      "div.filters",
      h(NamespaceFilter),
      h(PeriodFilter),
      h(Select, {
        label: "Order",
        param: "order",
        options: [
          ["", "Newest first"],
          ["oldest", "Oldest first"],
        ],
      }),
      h(FilterChip, { label: "job", param: "job" }),
      h(FilterChip, { label: "run", param: "run" }),
    ),
    h(
      Panel,
      h(Pages, pages, (events) => table(COLUMNS, events)),
    ),
  );
}

export function Event({ path: [id] }) {
  return h(Query, { query: EVENT, variables: { id }, exact: true }, ({ node: event }) => {
    if (!event?.payload) return h(Missing, { what: "event" });
    return h(
      Page,
      { title: exactTime(event.eventTime), above: "Event" },
      h(
        Panel,
        facts(COLUMNS.slice(1).map(([label, cell]) => [label, cell(event)])),
        json(event.payload, `${id}.json`),
      ),
    );
  });
}
