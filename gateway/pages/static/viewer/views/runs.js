// The list of all runs, newest first.

import { h } from "../dom.js";
import { duration, exactTime } from "../format.js";
import { NamespaceFilter, PeriodFilter, StateFilter } from "../parts/filters.js";
import { Page, Panel } from "../parts/frames.js";
import { entityLink, runLink } from "../parts/labels.js";
import { Pages, table } from "../parts/tables.js";
import { href } from "../router.js";

export const RUN_ROW = `
fragment RunRow on Run {
  id state startedAt endedAt durationMs errorMessage
  job { __typename namespace name }
}`;
const RUNS = `
query Runs($filter: RunFilter, $after: String) {
  runs(filter: $filter, after: $after) {
    nodes { ...RunRow }
    pageInfo { hasNextPage endCursor }
  }
}
${RUN_ROW}`;

export const JOB_OF_RUN = ["Job", ({ job }) => entityLink(job, "runs")];
export const RUN_COLUMNS = [
  ["State", runLink, "snug"],
  ["Started", ({ id, startedAt }) => h("a", { href: href(["run", id]) }, exactTime(startedAt)), "snug"],
  ["Took", ({ durationMs }) => duration(durationMs), "number snug"],
  ["Error", ({ errorMessage }) => h("span.excerpt.muted", errorMessage), "roomy"],
];

export function Runs({ params: { namespace, state, since, until } }) {
  const variables = { filter: { namespace, states: state && [state.toUpperCase()], since, until } };
  const pages = { query: RUNS, variables, pick: ({ runs }) => runs, empty: ["No runs to show"] };
  return h(
    Page,
    { title: "Runs" },
    h("div.filters", h(NamespaceFilter), h(StateFilter), h(PeriodFilter)),
    h(
      Panel,
      h(Pages, pages, (runs) => table([JOB_OF_RUN, ...RUN_COLUMNS], runs)),
    ),
  );
}
