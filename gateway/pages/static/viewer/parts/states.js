// What stands in for an answer that is on its way, empty or refused.

import { askForToken } from "../../token.js";
import { refresh, useQuery } from "../api.js";
import { h } from "../dom.js";

export function Empty({ title, children }) {
  return h("div.empty", h("strong", title), children && h("p", children));
}

export function Missing({ what }) {
  return h(
    Empty,
    { title: `There is no such ${what}` },
    "Press / to search, or go to the ",
    h("a", { href: "#/" }, "overview"),
    ".",
  );
}

export function Failure({ error, retry = refresh }) {
  const refused = ["UNAUTHENTICATED", "FORBIDDEN"].includes(error.code);
  const signIn = async () => (await askForToken()) && refresh();
  return h(
    "div.empty",
    { role: "alert" },
    h("strong", refused ? "Sign in to see this" : "This could not be shown"),
    h("p", error.message),
    h("button", { onClick: refused ? signIn : retry }, refused ? "Sign in" : "Try again"),
  );
}

function Loading() {
  return h(
    "div.loading",
    { role: "status", "aria-label": "Loading", "aria-busy": true },
    h("i"),
    h("i"),
    h("i"),
  );
}

/** Its child is a function of the data. */
export function Answer({ of: { data, error, loading }, children }) {
  if (error) return h(Failure, { error });
  if (!data) return h(Loading);
  return [children(data), loading && h("div.progress", { "aria-busy": true })];
}

export function Query({ query, variables, children, ...options }) {
  return h(Answer, { of: useQuery(query, variables, options) }, children);
}

export function Notice({ tone, children }) {
  return h("div.notice", { class: tone, role: tone === "bad" ? "alert" : "status" }, children);
}
