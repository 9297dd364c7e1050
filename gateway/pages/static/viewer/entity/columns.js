// A dataset's current columns.

import { h } from "../dom.js";
import { plural } from "../format.js";
import { TextFilter } from "../parts/controls.js";
import { Panel } from "../parts/frames.js";
import { Empty, Query } from "../parts/states.js";
import { LongTable } from "../parts/tables.js";
import { entityHref } from "../router.js";
import { Describe, Tags } from "./edits.js";

const COLUMNS = `
query Columns($id: ID!) {
  node(id: $id) {
    ... on Dataset { columns { id name type description tags { key value } } }
  }
}`;

export function Columns({ entity, params }) {
  const link = (tab, label, { name }) => h("a", { href: entityHref(entity, tab, { column: name }) }, label);
  const columns = [
    ["Name", ({ name }) => h("bdi.strong", name)],
    ["Type", ({ type }) => h("code", type)],
    ["Description", (node) => h("span.description", node.description, h(Describe, { node }))],
    ["Tags", (node) => h(Tags, { node })],
    [
      "Follow",
      (column) => h("span.row.links", link("lineage", "Lineage", column), link("impact", "Impact", column)),
      "snug",
    ],
  ];
  return h(Query, { query: COLUMNS, variables: { id: entity.id } }, ({ node }) => {
    const text = params.name?.trim().toLowerCase() ?? "";
    const rows = node.columns.filter(({ name }) => name.toLowerCase().includes(text));
    return h(
      Panel,
      {
        title: plural(node.columns.length, "column"),
        actions: h(TextFilter, { label: "Filter by name", param: "name" }),
      },
      rows.length
        ? h(LongTable, { columns, rows })
        : h(Empty, { title: node.columns.length ? "No column matches" : "No schema has been reported" }),
    );
  });
}
