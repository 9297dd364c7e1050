// SQL, JSON and shell text, lightly coloured, with buttons to take it away.

import { h, useState } from "../dom.js";
import { Empty } from "./states.js";

const KEYWORDS =
  "select|from|where|join|left|right|inner|outer|full|cross|on|using|group|order|by|having|as|and|or|not|in|is|" +
  "null|insert|into|overwrite|create|replace|table|view|with|union|all|distinct|case|when|then|else|end|merge|" +
  "update|set|delete|values|over|partition|limit";
// Each language's three groups are a keyword or key, a string and a comment or constant.
const TOKENS = {
  sql: new RegExp(String.raw`\b(${KEYWORDS})\b|('[^'\n]*')|(--.*)`, "gi"),
  json: /("(?:[^"\\]|\\.)*")(?=:)|("(?:[^"\\]|\\.)*")|\b(true|false|null)\b/g,
};
const LOOKS = [null, "keyword", "string", "comment"];
const MOST_COLOURED = 100_000;

function coloured(text, language) {
  if (!language || text.length > MOST_COLOURED) return text;
  return text
    .split(TOKENS[language])
    .map((piece, index) => (piece && index % 4 ? h("span", { class: LOOKS[index % 4] }, piece) : piece));
}

function download(text, fileName) {
  const href = URL.createObjectURL(new Blob([text]));
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  URL.revokeObjectURL(href);
}

export function Code({ text, language, fileName }) {
  const [copied, setCopied] = useState(null);
  const copy = () => navigator.clipboard.writeText(text).then(() => setCopied(text));
  return h(
    "div.code",
    h(
      "div.row",
      navigator.clipboard && h("button.small", { onClick: copy }, copied === text ? "Copied" : "Copy"),
      fileName && h("button.small", { onClick: () => download(text, fileName) }, "Download"),
    ),
    h("pre", { tabIndex: 0 }, coloured(text, language)),
  );
}

export function json(value, fileName) {
  return h(Code, { text: JSON.stringify(value, null, 2), language: "json", fileName });
}

/** A facet can be megabytes, so it is drawn only once opened. */
function Facet({ name, body }) {
  const [open, setOpen] = useState(false);
  const onToggle = (event) => setOpen(event.target.open);
  return h("details", { onToggle }, h("summary", h("bdi", name)), open && json(body));
}

export function facetList(facets) {
  const entries = Object.entries(facets);
  if (entries.length === 0) return h(Empty, { title: "No facets were reported" });
  return entries.map(([name, body]) => h(Facet, { key: name, name, body }));
}
