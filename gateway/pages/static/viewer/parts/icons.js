// Line icons on a grid of 16.

import { h } from "../dom.js";

const PATHS = {
  dataset: "M3.5 2.5h9a1 1 0 0 1 1 1v9a1 1 0 0 1-1 1h-9a1 1 0 0 1-1-1v-9a1 1 0 0 1 1-1zM2.5 6.5h11M6.5 6.5v7",
  job: "M5.5 3.5l7 4.5-7 4.5z",
  column: "M5.5 2.5h5v11h-5zM5.5 6h5M2.5 4v8M13.5 4v8",
  schema: "M4 2.5h5.5l3 3v8H4zM6.5 8h3.5M6.5 10.5h3.5",
  search: "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0zM10.5 10.5l3 3",
  code: "M5.5 4.5L2 8l3.5 3.5M10.5 4.5L14 8l-3.5 3.5",
  theme: "M13.5 9.5a5.7 5.7 0 1 1-7-7 5 5 0 0 0 7 7z",
  leave: "M6.5 2.5h-3v11h3M7 8h7M11.5 5.5L14 8l-2.5 2.5",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  close: "M4.5 4.5l7 7M11.5 4.5l-7 7",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  down: "M4.5 6.5L8 10l3.5-3.5",
  edit: "M3 13l.6-3 7.2-7.2 2.4 2.4L6 12.4z",
  clock: "M13.5 8a5.5 5.5 0 1 1-11 0 5.5 5.5 0 0 1 11 0zM8 5v3l2 1.5",
  owner: "M10.5 5.5a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0zM3 13.5c.5-4 9.5-4 10 0",
  COMPLETED: "M4 8.5l2.7 2.7L12 5.5",
  FAILED: "M5 5l6 6M11 5l-6 6",
  RUNNING: "M6 4.5l5.5 3.5L6 11.5z",
  ABORTED: "M5 5h6v6H5z",
  UNKNOWN: "M5 8h6",
};

export function icon(name) {
  return h("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": true }, h("path", { d: PATHS[name] }));
}
