// How long the gateway keeps the history of a job or dataset, and what a policy would expire.

import { kindAndRef, mutate, refOf, useQuery } from "../api.js";
import { h, useState } from "../dom.js";
import { bytes, count, dateTime, plural } from "../format.js";
import { useSettled } from "../parts/controls.js";
import { Action, field } from "../parts/dialogs.js";
import { Panel } from "../parts/frames.js";
import { facts, when } from "../parts/labels.js";
import { Answer, Empty, Query } from "../parts/states.js";
import { Pages, table } from "../parts/tables.js";

const POLICY = `
query Policy($id: ID!) {
  node(id: $id) {
    ... on Job { retentionPolicy { ...Policy } }
    ... on Dataset { retentionPolicy { ...Policy } }
  }
}

fragment Policy on RetentionPolicy {
  olderThan keepLast effectiveAt
  scope { id ... on Namespace { name } ... on Entity { name } }
}`;
const PREVIEW = `
query Preview($scopes: [RetentionScope!]!, $policy: RetentionPolicyInput) {
  retentionPreview(scopes: $scopes, policy: $policy) {
    versions(first: 1) { totalCount }
    runs(first: 1) { totalCount }
    eventCount describedRecords describedBytes
  }
}`;
const SWEEPS = `
query Sweeps($dataset: Ref, $after: String) {
  retentionSweeps(dataset: $dataset, first: 10, after: $after) {
    nodes { id startedAt startedBy versionCount runCount eventCount }
    pageInfo { hasNextPage endCursor }
  }
}`;
const SET = `mutation ($scopes: [RetentionScope!]!, $policy: RetentionPolicyInput!) {
  setRetentionPolicy(scopes: $scopes, policy: $policy) { effectiveAt }
}`;
const REMOVE = "mutation ($scopes: [RetentionScope!]!) { removeRetentionPolicy(scopes: $scopes) }";
const APPLY =
  "mutation ($scopes: [RetentionScope!]!, $most: Long) { applyRetention(scopes: $scopes, maxItems: $most) { id } }";

const UNITS = { D: "day", W: "week", M: "month", Y: "year" };
const SWEEP_COLUMNS = [
  ["Started", ({ startedAt }) => dateTime(startedAt)],
  ["By", ({ startedBy }) => startedBy ?? "The schedule"],
  ["Versions", ({ versionCount }) => count(versionCount), "number"],
  ["Runs", ({ runCount }) => count(runCount), "number"],
  ["Events", ({ eventCount }) => count(eventCount), "number"],
];

function inWords({ olderThan, keepLast }) {
  const [, number, unit] = olderThan?.match(/^P(\d+)([DWMY])$/) ?? [];
  const age = olderThan && `older than ${unit ? plural(Number(number), UNITS[unit]) : olderThan}`;
  const place = keepLast != null && `not among the latest ${count(keepLast)}`;
  return age || place
    ? `History expires when it is ${[age, place].filter(Boolean).join(" and ")}.`
    : "All history is kept.";
}

function expiring({ retentionPreview: { versions, runs, eventCount, describedRecords, describedBytes } }) {
  return facts([
    ["Versions to expire", count(versions.totalCount)],
    ["Runs to expire", count(runs.totalCount)],
    ["Events to expire", count(eventCount)],
    ["Rows they describe", describedRecords != null && count(describedRecords)],
    ["Bytes they describe", describedBytes != null && bytes(describedBytes)],
  ]);
}

function InForce({ policy, entity, scopes }) {
  const preview = useQuery(PREVIEW, { scopes });
  const { versions, runs } = preview.data?.retentionPreview ?? {};
  const most = versions && versions.totalCount + runs.totalCount;
  const isOwn = policy.scope?.id === entity.id;
  const actions = [
    isOwn &&
      h(
        Action,
        {
          role: "ADMIN",
          label: "Remove",
          title: "Remove this policy?",
          submit: () => mutate(REMOVE, { scopes }),
        },
        h("p", "Its namespace's policy, or the global one, will apply instead. With neither, all is kept."),
      ),
    most > 0 &&
      h(
        Action,
        { role: "ADMIN", label: "Expire now", danger: true, submit: () => mutate(APPLY, { scopes, most }) },
        h(
          "p",
          `This erases ${plural(versions.totalCount, "version")} and ${plural(runs.totalCount, "run")} for good.`,
        ),
        h("p", "Lineage and your data files stay as they are."),
      ),
  ];
  return h(
    Panel,
    { title: "Policy in force", actions },
    facts([
      ["Rule", inWords(policy)],
      ["Set on", isOwn ? `This ${entity.__typename.toLowerCase()}` : (policy.scope?.name ?? "Everything")],
      ["Scheduled sweeps apply it from", when(policy.effectiveAt)],
    ]),
    h(Answer, { of: preview }, expiring),
  );
}

function Trial({ scopes }) {
  const [typed, setTyped] = useState({});
  const { age, unit, keepLast } = useSettled(typed);
  const rule = {
    olderThan: age ? `P${Number(age)}${unit}` : null,
    keepLast: keepLast ? Number(keepLast) : null,
  };
  const variables = { scopes, policy: { rule } };
  const onInput = ({ currentTarget }) => setTyped(Object.fromEntries(new FormData(currentTarget)));
  const save = h(
    Action,
    {
      role: "ADMIN",
      label: "Set this policy",
      look: "primary",
      verb: "Set",
      submit: () => mutate(SET, variables),
    },
    h("p", inWords(rule)),
    h("p", "Scheduled sweeps begin to apply it after a delay, so there is time to take it back."),
  );
  return h(
    Panel,
    { title: "Try a policy", actions: (age || keepLast) && save },
    h(
      "form.row.inset",
      { onInput, onSubmit: (event) => event.preventDefault() },
      field("Older than", "age", { type: "number", min: 1 }),
      field("Unit", "unit", { options: Object.entries(UNITS).map(([letter, name]) => [letter, `${name}s`]) }),
      field("But keep the latest", "keepLast", { type: "number", min: 1 }),
    ),
    age || keepLast
      ? h(Query, { query: PREVIEW, variables }, expiring)
      : h("p.muted.inset", "Fill in either bound to see what would expire. Trying changes nothing."),
  );
}

export function Retention({ entity }) {
  const scopes = [kindAndRef(entity)];
  const sweeps = {
    query: SWEEPS,
    variables: { dataset: refOf(entity) },
    pick: ({ retentionSweeps }) => retentionSweeps,
    empty: ["No sweep has taken anything from it"],
    aside: true,
  };
  const none = h(
    Empty,
    { title: "All history is kept" },
    "A policy expires old versions, runs and events. It never touches lineage or your data.",
  );
  return [
    h(Query, { query: POLICY, variables: { id: entity.id } }, ({ node: { retentionPolicy: policy } }) =>
      policy ? h(InForce, { policy, entity, scopes }) : h(Panel, { title: "Policy in force" }, none),
    ),
    h(Trial, { scopes }),
    entity.__typename === "Dataset" &&
      h(
        Panel,
        { title: "Sweeps" },
        h(Pages, sweeps, (rows) => table(SWEEP_COLUMNS, rows)),
      ),
  ];
}
