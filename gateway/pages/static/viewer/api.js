// Asks the gateway's public GraphQL API, which is all that the viewer knows of it.

import { fetchWithToken } from "../token.js";
import { useEffect, useState } from "./dom.js";
import { signal } from "./signal.js";

/** Counts the times that all answers on show became stale. */
export const revision = signal(0);
const onShow = signal([]);

export function refresh() {
  revision.set(revision.get() + 1);
}

/** Keeps the digits of an integer that a JavaScript number would round, such as an Iceberg snapshot id. */
function keepDigits(_, value, context) {
  return Number.isInteger(value) && !Number.isSafeInteger(value) && context
    ? JSON.rawJSON(context.source)
    : value;
}

export async function request(query, variables = {}, { signal, exact } = {}) {
  const response = await fetchWithToken("graphql", {
    method: "POST",
    headers: { "Content-Type": "application/json", Accept: "application/json" },
    body: JSON.stringify({ query, variables }),
    signal,
  }).catch(() => {
    throw new Error("Cannot reach the gateway. Check that it is running.");
  });
  const isJson = response.headers.get("Content-Type")?.includes("json");
  const { data, errors } = isJson ? JSON.parse(await response.text(), exact && keepDigits) : {};
  if (data && !errors) return data;
  const message = errors?.[0].message ?? `The gateway answered with status ${response.status}.`;
  throw Object.assign(new Error(message), { code: errors?.[0].extensions?.code });
}

export async function mutate(query, variables) {
  const data = await request(query, variables);
  refresh();
  return data;
}

/** Calls `load` whenever `question` changes. The last answer stays, marked `loading`, until the next comes. */
export function useAnswer(load, question) {
  const key = JSON.stringify([question, revision.use()]);
  const [answer, setAnswer] = useState({});
  useEffect(() => {
    const controller = new AbortController();
    const settle = (outcome) => controller.signal.aborted || setAnswer({ key, ...outcome });
    load(controller.signal).then(
      (data) => settle({ data }),
      (error) => settle({ error }),
    );
    return () => controller.abort();
  }, [key]);
  const loading = answer.key !== key;
  return { data: answer.data, error: loading ? undefined : answer.error, loading };
}

/** `aside` marks a query that is not the view's own, and so not the one to open in GraphiQL. */
export function useQuery(query, variables = {}, { aside, exact } = {}) {
  useOffer(!aside && query, variables);
  return useAnswer((signal) => request(query, variables, { signal, exact }), [query, variables]);
}

/** Offers a query to "Open in GraphiQL" for as long as the component is on show. The newest offer wins. */
export function useOffer(query, variables) {
  useEffect(() => {
    if (!query) return;
    const offer = { query: query.trim(), variables: JSON.stringify(variables, null, 2) };
    onShow.set([...onShow.get(), offer]);
    return () => onShow.set(onShow.get().filter((other) => other !== offer));
  }, [query, JSON.stringify(variables)]);
}

export function useGraphiqlHref() {
  return `graphql?${new URLSearchParams(onShow.use().at(-1))}`;
}

/** The `Ref` that names a job or dataset. */
export function refOf({ namespace, name }) {
  return { namespace, name };
}

/** Its `EntityRef` or `RetentionScope`. */
export function kindAndRef(entity) {
  return { [entity.__typename.toLowerCase()]: refOf(entity) };
}
