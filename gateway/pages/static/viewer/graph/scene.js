// Puts the fetched parts together into one picture: cards with their places, and the lines between them.

import { tail } from "../format.js";
import { layOut } from "./layout.js";

// These agree with styles/cards.css.
const DATASET = { lane: 0, width: 184, height: 48, port: 24, inset: 0, margin: 15 };
const JOB = { lane: 1, width: 108, height: 60, port: 46, inset: 40, margin: 9 };
const ROW_HEIGHT = 22;
const ROWS_PADDING = 4;
const MOST_ROWS = 24;
const LETTER_WIDTH = 7.4;
const NAME_PADDING = 24;
const LONGEST_NAME = 32;

class Graph {
  nodes = new Map();
  edges = new Map();

  node(entity) {
    if (!this.nodes.has(entity.id)) this.nodes.set(entity.id, { id: entity.id, entity, lit: new Map() });
    return this.nodes.get(entity.id);
  }

  edge(source, target, traits) {
    const key = `${source} ${target}`;
    this.edges.set(key, { ...this.edges.get(key), source, target, ...traits });
  }
}

function addWalks(graph, walks, expanded) {
  for (const { nodes, edges } of walks) {
    for (const { entity, moreUpstream, moreDownstream } of nodes) {
      const node = graph.node(entity);
      const { UPSTREAM = true, DOWNSTREAM = true } = node.more ?? {};
      node.more = { UPSTREAM: UPSTREAM && moreUpstream, DOWNSTREAM: DOWNSTREAM && moreDownstream };
    }
    edges.forEach(({ source, target }) => graph.edge(source, target));
  }
  for (const { id, side } of expanded) {
    if (graph.nodes.has(id)) graph.nodes.get(id).more[side] = false;
  }
}

function addChanges(graph, diff) {
  const present = new Set(graph.nodes.keys());
  for (const change of ["added", "removed"]) {
    for (const { source, target } of diff[change]) {
      for (const end of [source, target]) graph.node(end).gone = change === "removed" && !present.has(end.id);
      graph.edge(source.id, target.id, { change });
    }
  }
}

/** A column's path may lead past the graph's depth, or through tables that only column lineage names. */
function addPath(graph, path) {
  const walked = new Set(graph.nodes.keys());
  const columns = new Map(path.nodes.map(({ column }) => [column.id, column]));
  columns.forEach((column) => graph.node(column.dataset).lit.set(column.name, column));
  const steps = path.edges.map((edge) => ({
    ...edge,
    source: columns.get(edge.source),
    target: columns.get(edge.target),
    indirect:
      edge.transformations.length > 0 && edge.transformations.every(({ type }) => type === "INDIRECT"),
  }));
  for (const { source, target, job } of steps) {
    const [from, to] = [source.dataset.id, target.dataset.id];
    const joined = graph.edges.has(`${from} ${job?.id}`) && graph.edges.has(`${job?.id} ${to}`);
    // A job with steps of its own, as from one CTE to the next, has no one place between two tables.
    const fits = job && steps.every((other) => other.job?.id !== job.id || other.target.dataset.id === to);
    if (!joined && fits && !walked.has(job.id)) {
      graph.node(job);
      graph.edge(from, job.id);
      graph.edge(job.id, to);
    } else if (!joined && !graph.edges.has(`${from} ${to}`)) {
      graph.edge(from, to, { unseen: true });
    }
    if (graph.nodes.has(job?.id)) graph.node(job).carries = true;
  }
  return steps;
}

/** Gives a node its label and size. An open card lists its columns, and any card those on the lit path. */
function measured(node, schema) {
  const label = tail(node.entity.name, LONGEST_NAME);
  if (node.entity.__typename === "Job") return { ...node, ...JOB, label };
  const listed = (schema ?? []).filter(({ name }, index) => index < MOST_ROWS || node.lit.has(name));
  const rows = [
    ...new Map([...listed, ...node.lit.values()].map((column) => [column.name, column])).values(),
  ];
  const unlisted = schema ? schema.length - listed.length : 0;
  const lines = rows.length + (schema && (unlisted || !rows.length) ? 1 : 0);
  const height = DATASET.height + (lines && lines * ROW_HEIGHT + 2 * ROWS_PADDING);
  const width = Math.max(DATASET.width, Math.ceil(label.length * LETTER_WIDTH) + NAME_PADDING);
  return { ...node, ...DATASET, label, width, height, rows, unlisted, open: Boolean(schema) };
}

function rowStretch(cards, { dataset, name }) {
  const { x, y, width, rows } = cards.get(dataset.id);
  const row = rows.findIndex((column) => column.name === name);
  return { left: x, right: x + width, y: y + DATASET.height + ROWS_PADDING + (row + 0.5) * ROW_HEIGHT };
}

export function sceneOf({ graphs, expanded = [], columns, path, diff }) {
  const graph = new Graph();
  addWalks(graph, graphs, expanded);
  if (diff) addChanges(graph, diff);
  const steps = path ? addPath(graph, path) : [];

  const nodes = [...graph.nodes.values()].map((node) => measured(node, columns?.get(node.id)));
  const { boxes, routes } = layOut(nodes, [...graph.edges.values()]);
  const cards = new Map(nodes.map((node) => [node.id, { ...node, ...boxes.get(node.id) }]));
  return {
    cards,
    routes: routes.filter(({ edge }) => !edge.unseen),
    steps: steps.map((step) => ({
      ...step,
      stretches: [step.source, step.target].map((end) => rowStretch(cards, end)),
    })),
    truncated: graphs.some(({ truncated }) => truncated) || diff?.truncated,
  };
}

/** The edges that lead to `start` or from it, by any number of steps. `idOf` names an edge's end. */
export function reach(edges, start, idOf = (end) => end) {
  const walk = (near, far) => {
    const byEnd = Map.groupBy(edges, (edge) => idOf(edge[near]));
    const [seen, found] = [new Set([start]), []];
    for (const id of seen) {
      for (const edge of byEnd.get(id) ?? []) {
        found.push(edge);
        seen.add(idOf(edge[far]));
      }
    }
    return found;
  };
  return { upstream: walk("target", "source"), downstream: walk("source", "target") };
}
