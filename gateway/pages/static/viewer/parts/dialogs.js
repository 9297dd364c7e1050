// Modal dialogs, and the buttons that change something through one.

import { useRole } from "../access.js";
import { h, useLayoutEffect, useRef, useState } from "../dom.js";
import { IconButton } from "./controls.js";
import { Notice } from "./states.js";

export function Modal({ label, kind, close, children, ...props }) {
  const dialog = useRef();
  useLayoutEffect(() => {
    const element = dialog.current;
    element.showModal();
    // Closing, unlike removal, gives the focus back to what had it.
    return () => element.close();
  }, []);
  return h(
    "dialog.modal",
    { ref: dialog, class: kind, "aria-label": label, onClose: close, ...props },
    children,
  );
}

/** A form that stays open, with what was typed, if the gateway refuses it. */
function Form({ title, verb, danger, submit, close, children }) {
  const [{ busy, error }, setStatus] = useState({});
  const onSubmit = async (event) => {
    event.preventDefault();
    setStatus({ busy: true });
    try {
      await submit(Object.fromEntries(new FormData(event.target)));
      close();
    } catch (error) {
      setStatus({ error });
    }
  };
  return h(
    "form",
    { onSubmit },
    h("h2", title),
    children,
    error && h(Notice, { tone: "bad" }, error.message),
    h(
      "footer.row",
      h("button", { type: "button", onClick: close }, "Cancel"),
      h("button", { class: danger ? "danger" : "primary", disabled: busy }, verb),
    ),
  );
}

/** A button, for those who have the role, that opens a form. `submit` gets its fields' values by name. */
export function Action({
  role = "EDITOR",
  label,
  icon,
  look,
  title = label,
  verb = label,
  children,
  ...form
}) {
  const [open, setOpen] = useState(false);
  const [onClick, close] = [() => setOpen(true), () => setOpen(false)];
  if (!useRole(role)) return null;
  return [
    icon
      ? h(IconButton, { name: icon, label, onClick, class: look })
      : h("button", { class: look, onClick }, label),
    open && h(Modal, { label: title, close }, h(Form, { title, verb, close, ...form }, children)),
  ];
}

export function field(label, name, { tag = "input", hint, options, ...props } = {}) {
  const choices = options?.map(([value, text]) => h("option", { value }, text));
  const control = h(options ? "select" : tag, { name, autocomplete: "off", ...props }, choices);
  return h("div.field", h("label", h("span", label), control), hint && h("small", hint));
}
