// A dataset's page.

import { useQuery } from "../api.js";
import { h } from "../dom.js";
import { Columns } from "../entity/columns.js";
import { Health } from "../entity/health.js";
import { Impact } from "../entity/impact.js";
import { EntityPage, Facets, HEADING } from "../entity/page.js";
import { Registration } from "../entity/registration.js";
import { Retention } from "../entity/retention.js";
import { Versions } from "../entity/versions.js";
import { plural } from "../format.js";
import { Lineage } from "../graph/lineage.js";
import { icon } from "../parts/icons.js";
import { when } from "../parts/labels.js";
import { Missing, Query } from "../parts/states.js";
import { entityHref } from "../router.js";

const DATASET = `
query Dataset($namespace: String!, $name: String!) {
  dataset(namespace: $namespace, name: $name, includeDeleted: true) {
    ...Heading
    aliases { namespace name }
    lastWrittenAt droppedAt
    assertions { success }
  }
}
${HEADING}`;
// This takes a walk, so the page does not wait for it.
const FAILURES =
  "query ($id: ID!) { node(id: $id) { ... on Dataset { upstreamFailures { nodes { depth } } } } }";
const TABS = {
  lineage: Lineage,
  columns: Columns,
  versions: Versions,
  health: Health,
  impact: Impact,
  registration: Registration,
  retention: Retention,
  facets: Facets,
};

function DatasetPage({ entity, tab, params }) {
  const { aliases, lastWrittenAt, droppedAt, assertions } = entity;
  const failures = useQuery(FAILURES, { id: entity.id }, { aside: true }).data?.node.upstreamFailures.nodes
    .length;
  const failedChecks = assertions.filter(({ success }) => !success).length;
  const troubles = [
    failures && plural(failures, "upstream failure"),
    failedChecks && plural(failedChecks, "failed check"),
  ];
  const health = troubles.filter(Boolean).join(", ");
  const notes = [
    lastWrittenAt && h("span.note", icon("clock"), h("span", "Written ", when(lastWrittenAt))),
    aliases.map(({ namespace, name }) =>
      h("span.note", "Also", h("bdi.clipped", { title: name }, `${namespace} ${name}`)),
    ),
    droppedAt && h("span.chip.warn", h("span", "Dropped ", when(droppedAt))),
    health && h("a.chip.bad", { href: entityHref(entity, "health") }, health),
  ];
  return h(EntityPage, { entity, tabs: TABS, tab, notes, params });
}

export function Dataset({ path: [namespace, name, tab], params }) {
  return h(Query, { query: DATASET, variables: { namespace, name }, aside: true }, ({ dataset }) =>
    dataset ? h(DatasetPage, { entity: dataset, tab, params }) : h(Missing, { what: "dataset" }),
  );
}
