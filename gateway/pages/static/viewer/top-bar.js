// What every view has above it: the sections, search, GraphiQL, the theme and who is signed in.

import { authorization, forgetToken } from "../token.js";
import { useGraphiqlHref } from "./api.js";
import { h } from "./dom.js";
import { words } from "./format.js";
import { IconButton } from "./parts/controls.js";
import { icon } from "./parts/icons.js";
import { href } from "./router.js";
import { Search } from "./search.js";

const SECTIONS = ["", "datasets", "jobs", "runs", "events", "schemas"];
const THEME_KEY = "lineage-gateway-theme";
const root = document.documentElement;
root.dataset.theme = localStorage.getItem(THEME_KEY) ?? "";

/** Going back to the system's own theme follows the system again. */
function switchTheme() {
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  root.dataset.theme = root.dataset.theme === other ? "" : other;
  localStorage.setItem(THEME_KEY, root.dataset.theme);
}

function signOut() {
  forgetToken();
  location.reload();
}

function GraphiqlLink() {
  const link = { href: useGraphiqlHref(), target: "_blank", title: "Open this view's query in GraphiQL" };
  return h(
    "a.button.quiet",
    { ...link, "aria-label": "Open in GraphiQL" },
    icon("code"),
    h("span.roomy", "Open in GraphiQL"),
  );
}

export function TopBar({ section, caller }) {
  const link = (name) => {
    const current = name === section || name === `${section}s`;
    return h("a", { href: href([name]), "aria-current": current ? "page" : null }, words(name || "overview"));
  };
  return h(
    "header.top-bar",
    h("a.brand", { href: "#/" }, h("img", { src: "static/viewer/logo.svg", alt: "" }), "lineage-gateway"),
    h("nav", { "aria-label": "Sections" }, SECTIONS.map(link)),
    h(
      "div.tools",
      h(Search),
      h(GraphiqlLink),
      h(IconButton, { name: "theme", label: "Switch between light and dark", onClick: switchTheme }),
      authorization().Authorization && [
        caller && h("span.caller.roomy", h("bdi", caller.name), ` · ${caller.role.toLowerCase()}`),
        h(IconButton, { name: "leave", label: "Sign out", onClick: signOut }),
      ],
    ),
  );
}
