// Buttons and inputs. Those that take `param` keep their value in the address.

import { h, useEffect, useRef, useState } from "../dom.js";
import { MINUTE } from "../format.js";
import { setParams, useRoute } from "../router.js";
import { icon } from "./icons.js";

/** The value, once it has stopped changing. */
export function useSettled(value, delay = 250) {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), delay);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

export function IconButton({ name, label, ...props }) {
  return h(
    "button.quiet.square",
    { type: "button", title: label, "aria-label": label, ...props },
    icon(name),
  );
}

/** `options` are pairs of a value and its label, here and in `Select`. */
export function Segments({ label, options, value, onChange }) {
  const segment = ([option, text]) =>
    h("button", { "aria-pressed": option === value, onClick: () => onChange(option) }, text);
  return h("div.segments", { role: "group", "aria-label": label }, options.map(segment));
}

export function Select({ label, param, options }) {
  const value = useRoute().params[param] ?? "";
  const all = options.some(([option]) => option === value) ? options : [...options, [value, value]];
  return h(
    "select",
    { "aria-label": label, value, onChange: (event) => setParams({ [param]: event.target.value }) },
    all.map(([option, text]) => h("option", { value: option }, text)),
  );
}

/** An input that follows `value` but leaves alone what is being typed. */
function LooseInput({ value, ...props }) {
  const input = useRef();
  useEffect(() => {
    if (document.activeElement !== input.current) input.current.value = value;
  }, [value]);
  return h("input", { ref: input, ...props });
}

export function TextFilter({ label, param }) {
  const value = useRoute().params[param] ?? "";
  const onInput = (event) => setParams({ [param]: event.target.value });
  return h(LooseInput, { type: "search", "aria-label": label, placeholder: label, value, onInput });
}

/** Shows local time, and keeps UTC in the address so that a link means the same instant everywhere. */
export function TimeFilter({ label, param }) {
  const time = new Date(useRoute().params[param]);
  const value = isNaN(time)
    ? ""
    : new Date(time - time.getTimezoneOffset() * MINUTE).toISOString().slice(0, 16);
  const onChange = ({ target }) =>
    setParams({ [param]: target.value && new Date(target.value).toISOString() });
  return h(
    "label.inline",
    label,
    h(LooseInput, { type: "datetime-local", max: "9999-12-31T23:59", value, onChange }),
  );
}

/** A filter that a link set, and that can only be taken off. */
export function FilterChip({ label, param }) {
  const value = useRoute().params[param];
  const remove = {
    name: "close",
    label: `Remove the ${label} filter`,
    onClick: () => setParams({ [param]: null }),
  };
  return value && h("span.chip", `${label}: ${value}`, h(IconButton, remove));
}
