// A dataset's history: how it grew, how its schema changed, and each write.

import { h } from "../dom.js";
import { UNKNOWN, bytes, compact, count, dateTime, words } from "../format.js";
import { Line } from "../parts/charts.js";
import { Panel } from "../parts/frames.js";
import { fieldChanges } from "../parts/labels.js";
import { Pages, table } from "../parts/tables.js";
import { href } from "../router.js";

const VERSIONS = `
query Versions($id: ID!, $after: String) {
  node(id: $id) {
    ... on Dataset {
      versions(after: $after) {
        nodes {
          id createdAt snapshotId lifecycleChange
          producedBy { id job { name } }
          statistics { totalRecords totalBytes addedRecords addedBytes }
          schemaChanges { name kind before after }
        }
        pageInfo { hasNextPage endCursor }
      }
    }
  }
}`;

const MADE = ["Made", ({ createdAt }) => dateTime(createdAt), "snug"];
const WRITER = [
  "Written by",
  ({ producedBy: run }) => (run ? h("a", { href: href(["run", run.id]) }, h("bdi", run.job.name)) : UNKNOWN),
];
const FIGURES = [
  ["Rows", "totalRecords", count],
  ["Rows written", "addedRecords", count],
  ["Size", "totalBytes", bytes],
  ["Bytes written", "addedBytes", bytes],
];

/** The first of the figures that any version reports. */
function chart(versions, figures, axis) {
  const [label, key, format] = figures.find(([, key]) => reports(versions, key)) ?? [];
  if (!key) return null;
  const points = versions
    .filter(({ statistics }) => statistics[key] != null)
    .map(({ createdAt, statistics: { [key]: value } }) => ({
      time: Date.parse(createdAt),
      value,
      text: `${dateTime(createdAt)}: ${format(value)}`,
    }));
  return h(Panel, h(Line, { label, points: points.reverse(), format: axis }));
}

function reports(versions, key) {
  return versions.some(({ statistics }) => statistics[key] != null);
}

function history(versions) {
  const changed = versions.filter(({ schemaChanges }) => schemaChanges.length);
  const figures = FIGURES.filter(([, key]) => reports(versions, key));
  const ifAny = (heading, key, format) =>
    versions.some((version) => version[key])
      ? [[heading, (version) => version[key] && format(version[key])]]
      : [];
  const columns = [
    MADE,
    WRITER,
    ...ifAny("Change", "lifecycleChange", words),
    ...ifAny("Snapshot", "snapshotId", (id) => h("code", id)),
    ...figures.map(([heading, key, format]) => [
      heading,
      ({ statistics }) => format(statistics[key]),
      "number",
    ]),
  ];
  const changes = ["Change", ({ schemaChanges }) => fieldChanges(schemaChanges)];
  return [
    figures.length > 0 &&
      h("div.pair", chart(versions, FIGURES.slice(0, 2), compact), chart(versions, FIGURES.slice(2), bytes)),
    changed.length > 0 && h(Panel, { title: "Schema changes" }, table([MADE, changes, WRITER], changed)),
    h(Panel, { title: "Versions" }, table(columns, versions)),
  ];
}

export function Versions({ entity }) {
  const empty = ["No versions yet", "A dataset gets one each time that a run finishes writing it."];
  return h(
    Pages,
    { query: VERSIONS, variables: { id: entity.id }, pick: ({ node }) => node.versions, empty },
    history,
  );
}
