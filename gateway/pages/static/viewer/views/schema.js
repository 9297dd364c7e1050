// One registered schema: a version's fields, its history, the datasets that use it, and uploads.

import { mutate } from "../api.js";
import { h } from "../dom.js";
import { Visibility } from "../entity/edits.js";
import { UNKNOWN, dateTime } from "../format.js";
import { Code } from "../parts/code.js";
import { Action, field } from "../parts/dialogs.js";
import { Page, Panel } from "../parts/frames.js";
import { entityLink, fieldChanges, when } from "../parts/labels.js";
import { Empty, Missing, Notice, Query } from "../parts/states.js";
import { LongTable, Pages, table } from "../parts/tables.js";
import { href, setParams } from "../router.js";
import { FORMATS } from "./schemas.js";

const SCHEMA = `
query Schema($name: String!, $number: Int!, $named: Boolean!) {
  schema(name: $name, includeDeleted: true) {
    __typename name description deletedAt
    latest { number format ...Contents @skip(if: $named) }
    version(number: $number) @include(if: $named) { ...Contents }
  }
}

fragment Contents on SchemaVersion {
  number format fileName content
  fields { name type nullable description }
}`;
const listQuery = (list, fields) => `
query ($name: String!, $after: String) {
  schema(name: $name, includeDeleted: true) {
    list: ${list}(first: 20, after: $after) { nodes { ${fields} } pageInfo { hasNextPage endCursor } }
  }
}`;
const HISTORY = listQuery("versions", "id number createdAt createdBy changes { name kind before after }");
const USERS = listQuery("usedIn", "__typename id namespace name");
const UPLOAD = `mutation ($name: String!, $format: SchemaFormat!, $content: String!, $fileName: String, $base: Int) {
  uploadSchema(name: $name, format: $format, content: $content, fileName: $fileName, baseVersion: $base) { number }
}`;
const MOST_CHANGES = 8;
const FIELDS = [
  ["Name", ({ name }) => h("bdi.strong", name)],
  ["Type", ({ type }) => h("code", type)],
  ["Nullable", ({ nullable }) => (nullable == null ? UNKNOWN : nullable ? "Yes" : "No"), "snug"],
  ["Description", ({ description }) => description],
];

async function textOf(file) {
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not UTF-8 text. Save it as UTF-8 and upload it again.`);
  }
}

function Upload({ schema: { name, latest } }) {
  const submit = async ({ format, file }) => {
    await mutate(UPLOAD, {
      name,
      format,
      content: await textOf(file),
      fileName: file.name,
      base: latest.number,
    });
    setParams({ version: null });
  };
  const options = Object.entries(FORMATS).sort(
    ([one], [other]) => (other === latest.format) - (one === latest.format),
  );
  return h(
    Action,
    { label: "Upload a version", look: "primary", verb: "Upload", submit },
    field("Format", "format", { options }),
    field("File", "file", { type: "file", required: true }),
  );
}

function historyColumns(name) {
  const changes = ({ changes }) => [
    fieldChanges(changes.slice(0, MOST_CHANGES)),
    changes.length > MOST_CHANGES && h("small", `and ${changes.length - MOST_CHANGES} more`),
  ];
  return [
    [
      "Version",
      ({ number }) => h("a", { href: href(["schema", name], { version: number }) }, `Version ${number}`),
      "snug",
    ],
    [
      "Made",
      ({ createdAt, createdBy }) => h("div.lines", dateTime(createdAt), h("span.muted", createdBy)),
      "snug",
    ],
    ["Changes", changes],
  ];
}

function SchemaPage({ schema, version }) {
  const { name, description, deletedAt } = schema;
  const { number, format, fields, content, fileName } = version;
  const list = (query, empty, columns) =>
    h(Pages, { query, variables: { name }, pick: (data) => data.schema.list, empty, aside: true }, (rows) =>
      table(columns, rows),
    );
  const users = [
    ["Dataset", (dataset) => entityLink(dataset, "registration")],
    ["Namespace", ({ namespace }) => namespace],
  ];
  return h(
    Page,
    {
      title: name,
      above: "Schema",
      actions: [h(Visibility, { entity: schema }), !deletedAt && h(Upload, { schema })],
    },
    description && h("p.muted", description),
    deletedAt && h(Notice, { tone: "warn" }, "This schema was hidden ", when(deletedAt), "."),
    h(
      Panel,
      { title: `Fields of version ${number}`, actions: format && h("span.chip", FORMATS[format]) },
      fields.length
        ? h(LongTable, { columns: FIELDS, rows: fields })
        : h(Empty, { title: "No fields" }, "A schema starts empty. Each upload makes its next version."),
      content &&
        h(
          "details",
          h("summary", fileName ?? "The upload"),
          h(Code, { text: content, fileName: fileName ?? `${name}.txt` }),
        ),
    ),
    h(
      "div.pair",
      h(Panel, { title: "History" }, list(HISTORY, ["No versions"], historyColumns(name))),
      h(Panel, { title: "Used by" }, list(USERS, ["No dataset is registered with it"], users)),
    ),
  );
}

export function Schema({ path: [name], params }) {
  const number = parseInt(params.version) || 0;
  return h(Query, { query: SCHEMA, variables: { name, number, named: number > 0 } }, ({ schema }) => {
    if (!schema) return h(Missing, { what: "schema" });
    if (schema.version === null) return h(Missing, { what: "version" });
    return h(SchemaPage, { schema, version: schema.version ?? schema.latest });
  });
}
