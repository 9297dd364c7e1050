// What an editor may change about a job, dataset or column.

import { mutate, refOf } from "../api.js";
import { h } from "../dom.js";
import { Action, field } from "../parts/dialogs.js";
import { tagText } from "../parts/labels.js";

const DESCRIBE = "mutation ($id: ID!, $text: String) { setDescription(id: $id, description: $text) { id } }";
const ADD_TAG =
  "mutation ($id: ID!, $key: String!, $value: String) { addTag(id: $id, key: $key, value: $value) { id } }";
const REMOVE_TAG = "mutation ($id: ID!, $key: String!) { removeTag(id: $id, key: $key) { id } }";

export function Describe({ node: { id, name, description } }) {
  const submit = ({ text }) => mutate(DESCRIBE, { id, text: text.trim() || null });
  const hint = "Yours replaces the one that jobs report. Leave it empty to go back to theirs.";
  return h(
    Action,
    { label: `Describe ${name}`, icon: "edit", look: "slight", verb: "Save", submit },
    field("Description", "text", { tag: "textarea", rows: 4, defaultValue: description ?? "", hint }),
  );
}

export function Tags({ node: { id, name, tags }, linkTo }) {
  const add = ({ key, value }) => mutate(ADD_TAG, { id, key: key.trim(), value: value.trim() || null });
  const chip = (tag) => {
    const submit = () => mutate(REMOVE_TAG, { id, key: tag.key });
    return h(
      "span.chip.tag",
      { key: tag.key },
      h(linkTo ? "a.plain" : "bdi", { href: linkTo?.(tag.key) }, tagText(tag)),
      h(Action, { label: `Remove the tag ${tag.key}`, icon: "close", verb: "Remove", submit }),
    );
  };
  return h(
    "span.chips",
    tags.map(chip),
    h(
      Action,
      { label: "+ Tag", look: "small quiet slight", title: `Tag ${name}`, verb: "Add", submit: add },
      field("Key", "key", { required: true, placeholder: "pii" }),
      field("Value", "value", { placeholder: "Optional" }),
    ),
  );
}

/** Hides or restores a job, dataset or schema. */
export function Visibility({ entity }) {
  const { __typename: type, name, deletedAt } = entity;
  const [argument, input, subject] =
    type === "Schema" ? ["name", "String", name] : [type.toLowerCase(), "Ref", refOf(entity)];
  const mutation = `mutation ($subject: ${input}!) { ${deletedAt ? "restore" : "delete"}${type}(${argument}: $subject) { id } }`;
  const label = deletedAt ? "Restore" : "Hide";
  const revival = type === "Schema" ? "" : " A new update from a job restores it too.";
  return h(
    Action,
    {
      label,
      look: deletedAt ? "primary" : "quiet",
      title: `${label} ${name}?`,
      submit: () => mutate(mutation, { subject }),
    },
    h(
      "p",
      deletedAt
        ? "It will be listed again, with its history."
        : `Nothing is erased, and you can restore it.${revival}`,
    ),
  );
}
