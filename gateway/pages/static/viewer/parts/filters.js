// The filters that several lists share.

import { useQuery } from "../api.js";
import { h } from "../dom.js";
import { words } from "../format.js";
import { Select, TimeFilter } from "./controls.js";
import { STATES } from "./labels.js";

const NAMESPACES = "{ namespaces(first: 1000) { nodes { name } } }";

export function NamespaceFilter() {
  const namespaces = useQuery(NAMESPACES, {}, { aside: true }).data?.namespaces.nodes ?? [];
  const options = [["", "All namespaces"], ...namespaces.map(({ name }) => [name, name])];
  return h(Select, { label: "Namespace", param: "namespace", options });
}

export function StateFilter() {
  const options = [["", "Any state"], ...STATES.map((state) => [state.toLowerCase(), words(state)])];
  return h(Select, { label: "State", param: "state", options });
}

export function PeriodFilter() {
  return [h(TimeFilter, { label: "From", param: "since" }), h(TimeFilter, { label: "To", param: "until" })];
}
