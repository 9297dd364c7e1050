// The list of registered schemas.

import { mutate } from "../api.js";
import { h } from "../dom.js";
import { UNKNOWN, count } from "../format.js";
import { Select } from "../parts/controls.js";
import { Action, field } from "../parts/dialogs.js";
import { Page, Panel } from "../parts/frames.js";
import { icon } from "../parts/icons.js";
import { when } from "../parts/labels.js";
import { Pages, table } from "../parts/tables.js";
import { go, href } from "../router.js";

export const FORMATS = { SPARK_STRUCT: "Spark StructType", AVRO: "Avro", COBOL_COPYBOOK: "COBOL copybook" };

const SCHEMAS = `
query Schemas($hidden: Boolean!, $after: String) {
  schemas(includeDeleted: $hidden, after: $after) {
    nodes {
      id name description deletedAt
      latest { number format createdAt }
      usedIn(first: 1) { totalCount }
    }
    pageInfo { hasNextPage endCursor }
  }
}`;
const CREATE =
  "mutation ($name: String!, $description: String) { createSchema(name: $name, description: $description) { name } }";

function nameCell({ name, description, deletedAt }) {
  const link = h("a.entity", { href: href(["schema", name]) }, icon("schema"), h("bdi", name));
  return h(
    "div.lines",
    h("span.chips", link, deletedAt && h("span.chip.warn", "Hidden")),
    description && h("small.excerpt", description),
  );
}

const COLUMNS = [
  ["Name", nameCell],
  ["Format", ({ latest }) => FORMATS[latest.format] ?? UNKNOWN, "roomy"],
  ["Version", ({ latest }) => latest.number, "number"],
  ["Datasets", ({ usedIn }) => count(usedIn.totalCount), "number"],
  ["Updated", ({ latest }) => when(latest.createdAt), "snug"],
];

async function create({ name, description }) {
  const { createSchema } = await mutate(CREATE, {
    name: name.trim(),
    description: description.trim() || null,
  });
  go(href(["schema", createSchema.name]));
}

export function Schemas({ params }) {
  const actions = [
    h(Select, {
      label: "Visibility",
      param: "hidden",
      options: [
        ["", "Visible"],
        ["too", "Hidden too"],
      ],
    }),
    h(
      Action,
      { label: "New schema", look: "primary", verb: "Create", submit: create },
      field("Name", "name", { required: true }),
      field("Description", "description", { tag: "textarea", rows: 3 }),
    ),
  ];
  const empty = [
    "No schemas yet",
    "Create one, then upload Spark StructType JSON, an Avro schema or a COBOL copybook.",
  ];
  const pages = {
    query: SCHEMAS,
    variables: { hidden: Boolean(params.hidden) },
    pick: ({ schemas }) => schemas,
    empty,
  };
  return h(
    Page,
    { title: "Schemas", actions },
    h(
      Panel,
      h(Pages, pages, (schemas) => table(COLUMNS, schemas)),
    ),
  );
}
