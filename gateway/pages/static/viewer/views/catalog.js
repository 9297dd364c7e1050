// The lists of datasets and of jobs.

import { useQuery } from "../api.js";
import { h } from "../dom.js";
import { Register } from "../entity/registration.js";
import { duration } from "../format.js";
import { FilterChip, Select, TextFilter, useSettled } from "../parts/controls.js";
import { NamespaceFilter, StateFilter } from "../parts/filters.js";
import { Page, Panel } from "../parts/frames.js";
import { entityLink, ownerNames, runLink, tagText, when } from "../parts/labels.js";
import { Pages, table } from "../parts/tables.js";

const ROW = "__typename id namespace name description updatedAt owners { name } tags { key value }";
export const JOB_ROW = `
fragment JobRow on Job {
  ${ROW}
  latestRun { id state durationMs }
}`;
const JOBS = `
query Jobs($filter: JobFilter, $order: EntityOrder!, $after: String) {
  jobs(filter: $filter, orderBy: $order, after: $after) {
    nodes { ...JobRow }
    pageInfo { hasNextPage endCursor }
  }
}
${JOB_ROW}`;
const DATASETS = `
query Datasets($filter: DatasetFilter, $order: EntityOrder!, $after: String) {
  datasets(filter: $filter, orderBy: $order, after: $after) {
    nodes { ${ROW} }
    pageInfo { hasNextPage endCursor }
  }
}`;

function nameCell(entity) {
  const tags = entity.tags.map((tag) => h("span.chip.tag", tagText(tag)));
  return h(
    "div.lines",
    h("span.chips", entityLink(entity), tags),
    entity.description && h("small.excerpt", entity.description),
  );
}

const NAMING = [
  ["Name", nameCell],
  ["Namespace", ({ namespace }) => h("bdi.muted", namespace), "roomy"],
  ["Owners", ({ owners }) => h("bdi.muted", ownerNames(owners)), "roomy"],
];
const UPDATED = ["Updated", ({ updatedAt }) => when(updatedAt), "snug roomy"];
export const JOB_COLUMNS = [
  ...NAMING,
  ["Latest run", ({ latestRun }) => runLink(latestRun), "snug"],
  ["Took", ({ latestRun }) => duration(latestRun?.durationMs), "number roomy"],
  UPDATED,
];

function TagFilter() {
  const tags = useQuery("{ tags { key } }", {}, { aside: true }).data?.tags ?? [];
  return h(Select, {
    label: "Tag",
    param: "tag",
    options: [["", "Any tag"], ...tags.map(({ key }) => [key, key])],
  });
}

function Catalog({ title, query, columns, params, filter, filters, actions }) {
  const { namespace, tag, owner, hidden, order } = params;
  const variables = {
    filter: {
      nameContains: useSettled(params.name?.trim()),
      namespace,
      tag,
      owner,
      deleted: hidden && "ONLY",
      ...filter,
    },
    order: order ? "RECENTLY_UPDATED" : "NAME",
  };
  const things = title.toLowerCase();
  const empty = Object.values(variables.filter).some(Boolean)
    ? [`No ${things} match`, "Try fewer filters."]
    : [`No ${things} yet`, "They appear as soon as an OpenLineage event names them."];
  return h(
    Page,
    { title, actions },
    h(
      "div.filters",
      h(TextFilter, { label: "Filter by name", param: "name" }),
      h(NamespaceFilter),
      h(TagFilter),
      filters,
      h(Select, {
        label: "Visibility",
        param: "hidden",
        options: [
          ["", "Visible"],
          ["only", "Hidden"],
        ],
      }),
      h(Select, {
        label: "Order",
        param: "order",
        options: [
          ["", "By name"],
          ["recent", "Newest first"],
        ],
      }),
      h(FilterChip, { label: "owner", param: "owner" }),
    ),
    h(
      Panel,
      h(Pages, { query, variables, pick: (data) => data[things], empty }, (rows) => table(columns, rows)),
    ),
  );
}

export function Datasets({ params }) {
  return h(Catalog, {
    title: "Datasets",
    query: DATASETS,
    columns: [...NAMING, UPDATED],
    params,
    actions: h(Register),
  });
}

export function Jobs({ params }) {
  const filter = { latestRunStates: params.state && [params.state.toUpperCase()] };
  return h(Catalog, {
    title: "Jobs",
    query: JOBS,
    columns: JOB_COLUMNS,
    params,
    filter,
    filters: h(StateFilter),
  });
}
