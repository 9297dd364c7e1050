// Preact, with a short way to write elements. Text is only ever a child, never markup.

import { createElement } from "../lib/preact.js";

export { createContext, render } from "../lib/preact.js";
export * from "../lib/preact-hooks.js";

/** `h("p.note", "Text")` or `h(Component, { size }, child)`. `class` may be a list with false gaps. */
export function h(type, ...children) {
  const props = children[0]?.constructor === Object ? children.shift() : {};
  if (typeof type !== "string") return createElement(type, props, ...children);
  const [tag, ...classes] = type.split(".");
  const names = classes.concat(props.class).filter(Boolean).join(" ");
  return createElement(tag, { ...props, class: names || undefined }, ...children);
}
