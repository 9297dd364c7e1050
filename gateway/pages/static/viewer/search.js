// Search from anywhere: `/` or Ctrl+K opens it, the arrows choose and Enter goes.

import { request, useAnswer } from "./api.js";
import { h, useEffect, useLayoutEffect, useState } from "./dom.js";
import { useSettled } from "./parts/controls.js";
import { Modal } from "./parts/dialogs.js";
import { icon } from "./parts/icons.js";
import { entityHref, go } from "./router.js";

const SEARCH = `
query Search($text: String!) {
  search(text: $text) {
    __typename
    ... on Entity { namespace name description }
    ... on Column { name dataset { __typename namespace name } }
  }
}`;
const RECENT = `
query Recent {
  datasets(orderBy: RECENTLY_UPDATED, first: 6) { nodes { __typename namespace name description } }
}`;

async function find(text, signal) {
  if (!text) return (await request(RECENT, {}, { signal })).datasets.nodes;
  return (await request(SEARCH, { text }, { signal })).search;
}

function addressOf(result) {
  return result.dataset ? entityHref(result.dataset, "lineage", { column: result.name }) : entityHref(result);
}

function marked(name, text) {
  const at = text ? name.toLowerCase().indexOf(text.toLowerCase()) : -1;
  const end = at + text.length;
  return at < 0 ? name : [name.slice(0, at), h("mark", name.slice(at, end)), name.slice(end)];
}

function Palette({ close }) {
  const [typed, setTyped] = useState("");
  const [chosen, choose] = useState(0);
  const [entered, setEntered] = useState(false);
  const text = useSettled(typed.trim(), 120);
  const { data: results = [], error, loading } = useAnswer((signal) => find(text, signal), text);
  const current = !loading && text === typed.trim();

  // Enter may come before the results do, and must not open one of the last text's.
  useEffect(() => {
    if (!entered || !current) return;
    setEntered(false);
    if (!results[chosen]) return;
    go(addressOf(results[chosen]));
    close();
  }, [entered, current]);
  useEffect(() => {
    document.getElementById(`result-${chosen}`)?.scrollIntoView({ block: "nearest" });
  }, [chosen]);

  const onKeyDown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Enter" && !event.isComposing) setEntered(true);
    else if (step && results.length) choose((chosen + step + results.length) % results.length);
    else return;
    event.preventDefault();
  };
  const onInput = (event) => {
    setTyped(event.target.value);
    choose(0);
  };
  const option = (result, index) =>
    h(
      "a",
      {
        id: `result-${index}`,
        role: "option",
        "aria-selected": index === chosen,
        tabIndex: -1,
        href: addressOf(result),
        onClick: close,
      },
      icon(result.__typename.toLowerCase()),
      h(
        "span.lines",
        h("bdi.clipped", marked(result.name, text)),
        h(
          "small.clipped",
          result.dataset?.name ?? [result.namespace, result.description].filter(Boolean).join(" · "),
        ),
      ),
      h("small", result.__typename),
    );
  const note =
    error?.message ?? (!text ? "Recently updated" : current && !results.length && "Nothing matches.");
  return [
    h("input", {
      role: "combobox",
      "aria-label": "Search",
      "aria-controls": "results",
      "aria-expanded": results.length > 0,
      "aria-activedescendant": `result-${chosen}`,
      placeholder: "Datasets, jobs, columns, tags…",
      spellcheck: false,
      onInput,
      onKeyDown,
    }),
    note && h("p.muted", { role: "status" }, note),
    h("div", { id: "results", role: "listbox", "aria-label": "Results" }, results.map(option)),
  ];
}

export function Search() {
  const [open, setOpen] = useState(false);
  const close = () => setOpen(false);
  useLayoutEffect(() => {
    const onKey = (event) => {
      const slash = event.key === "/" && !event.target.closest("input, textarea, select");
      if (!slash && !(event.key === "k" && (event.ctrlKey || event.metaKey))) return;
      event.preventDefault();
      setOpen(true);
    };
    document.addEventListener("keydown", onKey);
    return () => document.removeEventListener("keydown", onKey);
  }, []);
  return [
    h(
      "button.search",
      { "aria-label": "Search", onClick: () => setOpen(true) },
      icon("search"),
      h("span.roomy", "Search"),
      h("kbd.roomy", "/"),
    ),
    open && h(Modal, { label: "Search", kind: "palette", close, closedby: "any" }, h(Palette, { close })),
  ];
}
