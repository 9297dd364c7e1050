// Tables, and the paging of a connection into one.

import { request, useQuery } from "../api.js";
import { h, useState } from "../dom.js";
import { count } from "../format.js";
import { Answer, Empty, Notice } from "./states.js";

const ROWS_AT_A_TIME = 200;

/** A column is its heading, a function from a row to its cell, and perhaps a class. */
export function table(columns, rows) {
  const cells = (row) => columns.map(([, cell, look]) => h("td", { class: look }, cell(row)));
  return h(
    "div.table",
    h(
      "table",
      h(
        "thead",
        h(
          "tr",
          columns.map(([heading, , look]) => h("th", { class: look, scope: "col" }, heading)),
        ),
      ),
      h(
        "tbody",
        rows.map((row) => h("tr", { key: row.id }, cells(row))),
      ),
    ),
  );
}

function footer(shown, total, more) {
  return h(
    "footer.more",
    h("small", total > shown ? `${count(shown)} of ${count(total)}` : `${count(shown)} shown`),
    more && h("button", more, "Show more"),
  );
}

/** For rows that came all at once, however many. */
export function LongTable({ columns, rows }) {
  const [shown, setShown] = useState(ROWS_AT_A_TIME);
  const more = { onClick: () => setShown(shown + ROWS_AT_A_TIME) };
  return [table(columns, rows.slice(0, shown)), rows.length > shown && footer(shown, rows.length, more)];
}

/**
 * The query takes `$after`, and `pick` finds the connection in its answer.
 * The child is a function of all the nodes so far.
 */
export function Pages({ query, variables, pick, empty, aside, children }) {
  const answer = useQuery(query, variables, { aside });
  const [extra, setExtra] = useState({});
  // Later pages belong to the first page that they followed.
  const { pages = [], busy, error } = extra.first === answer.data ? extra : {};

  return h(Answer, { of: answer }, (first) => {
    const all = [first, ...pages].map(pick);
    const nodes = all.flatMap((page) => page.nodes);
    const { hasNextPage, endCursor } = all.at(-1).pageInfo;
    const onClick = () => {
      setExtra({ first, pages, busy: true });
      request(query, { ...variables, after: endCursor }).then(
        (page) => setExtra({ first, pages: [...pages, page] }),
        (error) => setExtra({ first, pages, error }),
      );
    };
    if (nodes.length === 0 && !hasNextPage) return h(Empty, { title: empty[0] }, empty[1]);
    return [
      children(nodes),
      error && h(Notice, { tone: "bad" }, error.message),
      hasNextPage && footer(nodes.length, all[0].totalCount, { onClick, disabled: busy || answer.loading }),
    ];
  });
}
