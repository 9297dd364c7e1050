// A dataset's registered schema and paths, and how what jobs write has drifted from them.

import { mutate, refOf, useQuery } from "../api.js";
import { h } from "../dom.js";
import { UNKNOWN, dateTime } from "../format.js";
import { Action, field } from "../parts/dialogs.js";
import { Panel } from "../parts/frames.js";
import { facts } from "../parts/labels.js";
import { Empty, Query } from "../parts/states.js";
import { LongTable } from "../parts/tables.js";
import { entityHref, go, href } from "../router.js";

const REGISTRATION = `
query Registration($id: ID!) {
  node(id: $id) {
    ... on Dataset {
      registration {
        version createdAt createdBy rawPath rawPathExists publishPath publishPathExists
        schemaVersion { number schema { name } }
        drift { name kind before after }
      }
    }
  }
}`;
const SCHEMAS = "{ schemas(first: 1000) { nodes { name } } }";
const REGISTER =
  "mutation ($input: RegistrationInput!) { registerDataset(input: $input) { __typename namespace name } }";
const DRIFTS = {
  ADDED: ["warn", "Not registered"],
  REMOVED: ["bad", "Not written"],
  RETYPED: ["warn", "Another type"],
};
const DRIFT = [
  ["Column", ({ name }) => h("bdi.strong", name)],
  ["Difference", ({ kind }) => h("span.chip", { class: DRIFTS[kind][0] }, DRIFTS[kind][1])],
  ["Registered", ({ before }) => h("code", before ?? UNKNOWN)],
  ["Reported", ({ after }) => h("code", after ?? UNKNOWN)],
];

function SchemaNames() {
  const schemas = useQuery(SCHEMAS, {}, { aside: true }).data?.schemas.nodes ?? [];
  return h(
    "datalist",
    { id: "schema-names" },
    schemas.map(({ name }) => h("option", { value: name })),
  );
}

/** Without a `dataset` it asks for the name of one, which need not exist yet. */
export function Register({ dataset, current }) {
  const submit = async ({ namespace, name, schemaVersion, ...rest }) => {
    const input = {
      ...rest,
      dataset: refOf(dataset ?? { namespace, name }),
      schemaVersion: schemaVersion ? Number(schemaVersion) : null,
      baseVersion: current?.version,
    };
    go(entityHref((await mutate(REGISTER, { input })).registerDataset, "registration"));
  };
  const needed = (label, name, defaultValue, more) =>
    field(label, name, { required: true, defaultValue, ...more });
  return h(
    Action,
    {
      label: current ? "Change" : "Register a dataset",
      title: `Register ${dataset?.name ?? "a dataset"}`,
      verb: "Register",
      submit,
    },
    !dataset && [needed("Namespace", "namespace"), needed("Name", "name")],
    needed("Schema", "schemaName", current?.schemaVersion.schema.name, { list: "schema-names" }),
    h(SchemaNames),
    field("Schema version", "schemaVersion", {
      type: "number",
      min: 1,
      placeholder: "The latest",
      defaultValue: current?.schemaVersion.number,
    }),
    needed("Raw path", "rawPath", current?.rawPath, { hint: "Where the data arrives." }),
    needed("Publish path", "publishPath", current?.publishPath, {
      hint: "Where it is published once conformed.",
    }),
  );
}

function path(text, exists) {
  return [h("code", text), exists === false && [" ", h("span.chip.warn", "Not found")]];
}

function details({ version, createdAt, createdBy, schemaVersion: { number, schema }, ...paths }) {
  return facts([
    [
      "Schema",
      h(
        "a",
        { href: href(["schema", schema.name], { version: number }) },
        `${schema.name}, version ${number}`,
      ),
    ],
    ["Raw path", path(paths.rawPath, paths.rawPathExists)],
    ["Publish path", path(paths.publishPath, paths.publishPathExists)],
    [`Version ${version}`, `${dateTime(createdAt)}${createdBy ? ` by ${createdBy}` : ""}`],
  ]);
}

export function Registration({ entity }) {
  return h(
    Query,
    { query: REGISTRATION, variables: { id: entity.id } },
    ({ node: { registration: current } }) => [
      h(
        Panel,
        { title: "Registration", actions: h(Register, { dataset: entity, current }) },
        current
          ? details(current)
          : h(
              Empty,
              { title: "Not registered" },
              "Register it with a schema to see when what jobs write drifts from what was agreed.",
            ),
      ),
      current &&
        h(
          Panel,
          { title: "Drift" },
          current.drift.length
            ? h(LongTable, { columns: DRIFT, rows: current.drift })
            : h(
                Empty,
                { title: "No drift" },
                "No job reports a schema that differs from the registered one.",
              ),
        ),
    ],
  );
}
