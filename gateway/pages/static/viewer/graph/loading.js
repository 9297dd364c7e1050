// Fetches all that the address asks the graph to show. Each part is fetched once while the graph is open.

import { kindAndRef, request, revision, useAnswer, useOffer } from "../api.js";
import { useMemo } from "../dom.js";

export const NODE_LIMIT = 2000;
const COLUMN_DEPTH = 20;

const CARD = `
fragment Card on Entity {
  __typename id namespace name
  ... on Job { latestRun { state } }
}`;
export const LINEAGE = `
query Lineage(
  $of: EntityRef!, $direction: Direction!, $depth: Int!, $time: TimeSelector, $hidden: Boolean!
  $limit: Int! = ${NODE_LIMIT}
) {
  lineage(of: $of, direction: $direction, depth: $depth, time: $time, limit: $limit, includeDeleted: $hidden) {
    nodes { entity { ...Card } moreUpstream moreDownstream }
    edges { source target }
    truncated
  }
}
${CARD}`;
const COLUMN_PATH = `
query ColumnPath($dataset: Ref!, $column: String!, $indirect: Boolean!, $time: TimeSelector, $hidden: Boolean!) {
  columnLineage(
    dataset: $dataset, column: $column, depth: ${COLUMN_DEPTH}, limit: 500
    includeIndirect: $indirect, time: $time, includeDeleted: $hidden
  ) {
    nodes { column { id name type dataset { ...Card } } }
    edges { source target job { ...Card } transformations { type subtype description masking } }
    truncated
  }
}
${CARD}`;
const CHANGES = `
query Changes($of: EntityRef!, $since: DateTime!, $until: DateTime, $direction: Direction!, $depth: Int!) {
  lineageDiff(of: $of, since: $since, until: $until, direction: $direction, depth: $depth) {
    added { source { ...Card } target { ...Card } }
    removed { source { ...Card } target { ...Card } }
    truncated
  }
}
${CARD}`;
const COLUMNS = "query Columns($id: ID!) { node(id: $id) { ... on Dataset { columns { name type } } } }";

export function useLineage(entity, { direction, depth, at, since, column, indirect, expanded, open }) {
  const answers = useMemo(() => new Map(), [revision.use()]);
  const ask = (query, variables) => {
    const key = JSON.stringify([query, variables]);
    if (!answers.has(key)) answers.set(key, request(query, variables));
    return answers.get(key);
  };

  const scope = { time: at && { asOf: at }, hidden: Boolean(entity.deletedAt) };
  const walk = { of: kindAndRef(entity), direction, depth };
  const main = [LINEAGE, { ...walk, ...scope }];
  const changes = since && [CHANGES, { ...walk, since, until: at }];
  const path = column && [COLUMN_PATH, { dataset: column.dataset, column: column.name, indirect, ...scope }];
  useOffer(...(path || changes || main));

  const load = async () => {
    // What is added to the graph may fail, as a column that is gone does, and leave the graph standing.
    const problems = [];
    const extra = (...question) => ask(...question).catch((error) => void problems.push(error.message));
    const step = ({ id, side }) => extra(LINEAGE, { of: { id }, direction: side, depth: 1, ...scope });
    const columnsOf = async (id) => [id, (await extra(COLUMNS, { id }))?.node?.columns ?? []];
    const [first, steps, columns, lit, diff] = await Promise.all([
      ask(...main),
      Promise.all(expanded.map(step)),
      Promise.all(open.map(columnsOf)),
      path && extra(...path),
      changes && extra(...changes),
    ]);
    return {
      walk: JSON.stringify([main, changes]),
      graphs: [first, ...steps].filter(Boolean).map(({ lineage }) => lineage),
      expanded,
      columns: new Map(columns),
      path: lit?.columnLineage,
      diff: diff?.lineageDiff,
      past: Boolean(at),
      problems,
    };
  };
  return useAnswer(load, [main, changes, path, expanded, open]);
}
