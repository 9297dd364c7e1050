// The frames that views are made of.

import { h } from "../dom.js";
import { useTitle } from "../router.js";

export function Page({ title, above, actions, children }) {
  useTitle(title);
  return h(
    "div.page",
    h(
      "header.heading",
      h("div", above && h("p.above", above), h("h1", h("bdi", title))),
      h("div.row", actions),
    ),
    children,
  );
}

export function Panel({ title, actions, children }) {
  return h(
    "section.panel",
    { "aria-label": title },
    title && h("header", h("h2", title), h("div.row", actions)),
    children,
  );
}
