// What breaks if a dataset, or one of its columns, changes, and whom to tell.

import { refOf, useQuery } from "../api.js";
import { h } from "../dom.js";
import { count, words } from "../format.js";
import { Select } from "../parts/controls.js";
import { Panel } from "../parts/frames.js";
import { entityLink, facts, ownerNames } from "../parts/labels.js";
import { Empty, Notice, Query } from "../parts/states.js";
import { LongTable } from "../parts/tables.js";

const NAMES = "query ($id: ID!) { node(id: $id) { ... on Dataset { columns { name } } } }";
const IMPACT = `
query Impact($dataset: Ref!, $columns: [String!]) {
  impact(dataset: $dataset, columns: $columns) {
    affected {
      entity { __typename namespace name owners { name } }
      columns depth certainty
      path { name }
    }
    owners { name }
    truncated
  }
}`;
const POSSIBLE = "A job on the way reads the dataset and reports no column lineage.";

function affectedCell({ entity, path }) {
  const between = path
    .slice(1, -1)
    .map(({ name }) => name)
    .join(" → ");
  return h(
    "div.lines",
    entityLink(entity),
    between && h("small.excerpt", { title: between }, `through ${between}`),
  );
}

function certaintyCell({ certainty }) {
  return h("span.chip", certainty === "POSSIBLE" ? { class: "warn", title: POSSIBLE } : {}, words(certainty));
}

const COLUMNS = [
  ["Affected", affectedCell],
  ["Columns", ({ columns }) => h("span.excerpt", columns.join(", "))],
  ["Owners", ({ entity }) => ownerNames(entity.owners)],
  ["Certainty", certaintyCell, "snug"],
  ["Steps away", ({ depth }) => depth, "number"],
];

function report({ impact: { affected, owners, truncated } }) {
  if (affected.length === 0) return h(Empty, { title: "Nothing downstream depends on it" });
  const number = (type) => count(affected.filter(({ entity }) => entity.__typename === type).length);
  return [
    truncated && h(Notice, { tone: "warn" }, "More is affected than is listed; these are the nearest."),
    facts([
      ["Datasets", number("Dataset")],
      ["Jobs", number("Job")],
      ["Owners to tell", ownerNames(owners)],
    ]),
    h(LongTable, { columns: COLUMNS, rows: affected }),
  ];
}

export function Impact({ entity, params: { column } }) {
  const names = useQuery(NAMES, { id: entity.id }, { aside: true }).data?.node.columns ?? [];
  const options = [["", "The whole dataset"], ...names.map(({ name }) => [name, name])];
  return h(
    Panel,
    {
      title: "What breaks if this changes",
      actions: h(Select, { label: "What changes", param: "column", options }),
    },
    h(Query, { query: IMPACT, variables: { dataset: refOf(entity), columns: column && [column] } }, report),
  );
}
