// The frame that a job's page and a dataset's share: what it is, what may be done to it, and its tabs.

import { h } from "../dom.js";
import { words } from "../format.js";
import { facetList } from "../parts/code.js";
import { Panel } from "../parts/frames.js";
import { icon } from "../parts/icons.js";
import { when } from "../parts/labels.js";
import { Missing, Notice, Query } from "../parts/states.js";
import { entityHref, href, useTitle } from "../router.js";
import { Describe, Tags, Visibility } from "./edits.js";

export const HEADING = `
fragment Heading on Entity {
  __typename id namespace name description deletedAt
  owners { name }
  tags { key value }
}`;
const FACETS = "query Facets($id: ID!) {\n  node(id: $id) { ... on Entity { facets } }\n}";

export function Facets({ entity }) {
  const query = { query: FACETS, variables: { id: entity.id }, exact: true };
  return h(
    Panel,
    { title: "Facets, as last reported" },
    h(Query, query, ({ node }) => facetList(node.facets)),
  );
}

/** `tabs` has a component for each name, and `notes` joins the line of owners. */
export function EntityPage({ entity, tabs, tab, notes, params }) {
  const { name, namespace, description, owners, deletedAt } = entity;
  const kind = entity.__typename.toLowerCase();
  const list = (filter) => href([`${kind}s`], filter);
  const current = tab || "lineage";
  useTitle(name);
  const tabLink = (each) =>
    h("a", { href: entityHref(entity, each), "aria-current": each === current ? "page" : null }, words(each));
  const content = Object.hasOwn(tabs, current)
    ? h(tabs[current], { entity, params })
    : h(Missing, { what: "tab" });
  return h(
    "div.entity-page",
    h(
      "header.entity-heading",
      h(
        "div.heading",
        h(
          "div.titles",
          h("h1", icon(kind), h("bdi", name)),
          h("a.chip", { href: list({ namespace }), title: "Namespace" }, h("bdi.clipped", namespace)),
        ),
        h("div.row", h(Visibility, { entity })),
      ),
      h(
        "div.about",
        h(
          "span.description",
          h("span.excerpt", { title: description }, description ?? "No description"),
          h(Describe, { node: entity }),
        ),
        owners.map((owner) =>
          h("a.note", { href: list({ owner: owner.name }) }, icon("owner"), h("bdi", owner.name)),
        ),
        notes,
        h(Tags, { node: entity, linkTo: (tag) => list({ tag }) }),
      ),
      deletedAt &&
        h(
          Notice,
          { tone: "warn" },
          `This ${kind} was hidden `,
          when(deletedAt),
          ". Lists, search and graphs leave it out.",
        ),
      h("nav.tabs", { "aria-label": `About this ${kind}` }, Object.keys(tabs).map(tabLink)),
    ),
    current === "lineage" ? content : h("div.page", content),
  );
}
