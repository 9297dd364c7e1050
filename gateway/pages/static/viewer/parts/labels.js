// The small, recurring pieces: names, states, times, tags and changes.

import { h } from "../dom.js";
import { UNKNOWN, ago, exactTime, words } from "../format.js";
import { entityHref, href } from "../router.js";
import { icon } from "./icons.js";

export const STATES = ["COMPLETED", "RUNNING", "FAILED", "ABORTED", "UNKNOWN"];

export function entityLink(entity, tab) {
  const kind = entity.__typename.toLowerCase();
  return h(
    "a.entity",
    { href: entityHref(entity, tab), title: entity.namespace },
    icon(kind),
    h("bdi", entity.name),
  );
}

export function entityLinks(entities) {
  return (
    entities.length > 0 &&
    h(
      "div.lines",
      entities.map((entity) => entityLink(entity)),
    )
  );
}

export function stateMark(state) {
  return h("span.mark", { class: state.toLowerCase() }, icon(state));
}

export function stateLabel(state, text = words(state)) {
  return h("span.state", stateMark(state), text);
}

export function runLink(run) {
  return run ? h("a.plain", { href: href(["run", run.id]) }, stateLabel(run.state)) : UNKNOWN;
}

export function when(time) {
  return time ? h("time", { dateTime: time, title: exactTime(time) }, ago(time)) : UNKNOWN;
}

export function tagText({ key, value }) {
  return value ? `${key}: ${value}` : key;
}

export function ownerNames(owners) {
  return owners.map(({ name }) => name).join(", ");
}

export function fieldChanges(changes) {
  const tones = { ADDED: ["good", "+"], REMOVED: ["bad", "−"], RETYPED: ["warn", "~"] };
  return h(
    "span.chips",
    changes.map(({ name, kind, before, after }) => {
      const [tone, sign] = tones[kind];
      const types = [before, after].filter(Boolean).join(" → ");
      return h("span.chip", { class: tone, title: words(kind) }, `${sign} ${name} ${types}`);
    }),
  );
}

/** Pairs of a label and a value; those without a value are left out. */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value || value === 0);
  return h(
    "dl.facts",
    known.map(([label, value]) => h("div", h("dt", label), h("dd", value))),
  );
}

/** A producer chooses the address, so only one of the web becomes a link. */
export function outsideLink(url) {
  return /^https?:\/\//i.test(url) ? h("a", { href: url, target: "_blank", rel: "noreferrer" }, url) : url;
}
