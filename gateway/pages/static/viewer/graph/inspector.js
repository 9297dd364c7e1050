// The panel beside the graph: about the selected card, the lit column or the changes between two times.

import { h } from "../dom.js";
import { bytes, count, dateTime, duration, tail, words } from "../format.js";
import { IconButton } from "../parts/controls.js";
import { entityLink, facts, ownerNames, runLink, tagText, when } from "../parts/labels.js";
import { Notice, Query } from "../parts/states.js";
import { entityHref, setParams } from "../router.js";
import { reach } from "./scene.js";

const SUMMARY = `
query Summary($id: ID!) {
  node(id: $id) {
    ... on Entity { description owners { name } tags { key value } }
    ... on Job { latestRun { id state startedAt durationMs errorMessage } }
    ... on Dataset { lastWrittenAt currentVersion { statistics { totalRecords totalBytes } } }
  }
}`;

function frame(above, title, close, ...children) {
  return h(
    "aside.inspector",
    { "aria-label": "Details" },
    h(
      "header",
      h("div", h("p.above", above), h("h2", h("bdi", title))),
      h(IconButton, { name: "close", label: "Close the details", onClick: close }),
    ),
    children,
  );
}

function section(title, items, none) {
  return h(
    "section",
    h("h3", title),
    items.length
      ? h(
          "ul",
          items.map((item) => h("li", item)),
        )
      : h("p.muted", none),
  );
}

function summary({ description, owners, tags, latestRun: run, lastWrittenAt, currentVersion }) {
  const { totalRecords, totalBytes } = currentVersion?.statistics ?? {};
  return [
    description && h("p", description),
    run?.errorMessage && h(Notice, { tone: "bad" }, h("span.excerpt", run.errorMessage)),
    facts([
      ["Latest run", run && runLink(run)],
      ["Started", run?.startedAt && when(run.startedAt)],
      ["Took", run?.durationMs != null && duration(run.durationMs)],
      ["Last written", lastWrittenAt && when(lastWrittenAt)],
      ["Rows", totalRecords != null && count(totalRecords)],
      ["Size", totalBytes != null && bytes(totalBytes)],
      ["Owners", ownerNames(owners)],
      ["Tags", tags.map(tagText).join(", ")],
    ]),
  ];
}

export function CardDetails({ entity, actions }) {
  const tabs = entity.__typename === "Job" ? ["runs", "code"] : ["columns", "impact"];
  return frame(
    `${entity.__typename} in ${entity.namespace}`,
    entity.name,
    () => actions.select(null),
    h(
      "div.row",
      h("button.primary", { onClick: () => actions.visit(entity) }, "Start here"),
      tabs.map((tab) => h("a.button", { href: entityHref(entity, tab) }, words(tab))),
    ),
    h(
      Query,
      { key: entity.id, query: SUMMARY, variables: { id: entity.id }, aside: true },
      ({ node }) => node && summary(node),
    ),
  );
}

export function ColumnDetails({ origin, steps, indirect, actions }) {
  const { upstream, downstream } = reach(steps, origin.id, ({ id }) => id);
  const item = (end) => (step) => {
    const { dataset, name } = step[end];
    const how = step.transformations.map(({ type, subtype, description, masking }) =>
      [description || words(subtype ?? type), masking && "(masked)"].filter(Boolean).join(" "),
    );
    const other = step[end === "source" ? "target" : "source"];
    const link =
      other.id !== origin.id && other.name !== name && `${end === "source" ? "into" : "from"} ${other.name}`;
    return [
      h(
        "button.link",
        { onClick: () => actions.light(dataset, name) },
        h("bdi.muted", `${dataset.name}.`),
        h("bdi", name),
      ),
      h(
        "small",
        [...new Set(how), link, step.job && `by ${tail(step.job.name, 40)}`].filter(Boolean).join(" · "),
      ),
    ];
  };
  const onChange = ({ target }) => setParams({ indirect: target.checked && "yes" });
  return frame(
    `Column of ${origin.dataset.name}`,
    origin.name,
    () => actions.select(null),
    h(
      "label.inline",
      h("input", { type: "checkbox", checked: indirect, onChange }),
      "Follow joins and filters too",
    ),
    section("Comes from", upstream.map(item("source")), "No job reports a source for it."),
    section("Goes into", downstream.map(item("target")), "No job reports using it."),
  );
}

export function ChangeDetails({ diff, since, at }) {
  const item = ({ source, target }) => [entityLink(source), h("span.row.onward", "→", entityLink(target))];
  return frame(
    `${dateTime(since)} to ${at ? dateTime(at) : "now"}`,
    "What changed",
    () => setParams({ since: null, at: null }),
    section(
      h("span.chip.good", `${count(diff.added.length)} added`),
      diff.added.map(item),
      "No edge was added.",
    ),
    section(
      h("span.chip.bad", `${count(diff.removed.length)} removed`),
      diff.removed.map(item),
      "No edge was removed.",
    ),
  );
}
