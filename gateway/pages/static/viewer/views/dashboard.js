// The first view: how much there is, how today is going, and what failed.

import { refresh, useQuery } from "../api.js";
import { h, useEffect } from "../dom.js";
import { count, words } from "../format.js";
import { Preview } from "../graph/preview.js";
import { Page, Panel } from "../parts/frames.js";
import { STATES, entityLink, stateLabel, stateMark, when } from "../parts/labels.js";
import { Answer, Empty } from "../parts/states.js";
import { href } from "../router.js";
import { Activity } from "./activity.js";
import { Welcome } from "./welcome.js";

const OVERVIEW = `
query Overview($zone: String!) {
  overview(timeZone: $zone) {
    datasetCount jobCount runCount eventCount schemaCount
    runsToday { state count }
  }
  failures: runs(filter: {states: [FAILED]}, first: 6) {
    nodes {
      id state endedAt errorMessage
      job { __typename namespace name latestRun { id } outputs { id } }
    }
  }
  datasets(orderBy: RECENTLY_UPDATED, first: 6) {
    nodes { __typename namespace name description updatedAt }
  }
}`;
const COUNTED = ["dataset", "job", "run", "event", "schema"];
const REFRESH_MS = { waiting: 3000, working: 30_000 };

function tiles(overview) {
  const tile = (kind) =>
    h(
      "a.tile",
      { href: href([`${kind}s`]) },
      h("span", words(`${kind}s`)),
      h("strong", count(overview[`${kind}Count`])),
    );
  return h("div.tiles", COUNTED.map(tile));
}

function today(runs) {
  const since = new Date(new Date().setHours(0, 0, 0, 0)).toISOString();
  const counts = STATES.map((state) => [state, runs.find((each) => each.state === state)?.count ?? 0]);
  const row = ([state, number]) =>
    h(
      "li",
      h(
        "a.plain",
        { href: href(["runs"], { state: state.toLowerCase(), since }) },
        stateLabel(state),
        h("strong", count(number)),
      ),
    );
  const share = ([state, number]) =>
    number > 0 && h("i", { class: state.toLowerCase(), style: { flexGrow: number } });
  return h(
    Panel,
    { title: "Runs today" },
    h("div.shares", counts.map(share)),
    h("ul.tally", counts.map(row)),
  );
}

function feed(title, all, items, none) {
  const content = items.length ? h("ul.feed", items) : h(Empty, { title: none });
  return h(Panel, { title, actions: h("a", { href: all }, "See all") }, content);
}

function failure({ id, state, job, endedAt, errorMessage }) {
  const link = h("a.entity", { href: href(["run", id]) }, stateMark(state), h("bdi", job.name));
  return h(
    "li",
    h("div.lines", link, h("small.clipped", errorMessage ?? "No error message was reported.")),
    when(endedAt),
  );
}

function update(dataset) {
  const about = [dataset.namespace, dataset.description].filter(Boolean).join(" · ");
  return h("li", h("div.lines", entityLink(dataset), h("small.clipped", about)), when(dataset.updatedAt));
}

/** Around a failure that still stands and holds up a dataset, else around whatever was updated last. */
function preview(failures, [updated]) {
  const failing = failures.find(({ id, job }) => job.latestRun?.id === id && job.outputs.length)?.job;
  const entity = failing ?? updated;
  return (
    entity &&
    h(Preview, { entity, title: `Around ${entity.name}, ${failing ? "which failed" : "updated last"}` })
  );
}

export function Dashboard({ params }) {
  const answer = useQuery(OVERVIEW, { zone: Intl.DateTimeFormat().resolvedOptions().timeZone });
  const isEmpty = answer.data && COUNTED.every((kind) => !answer.data.overview[`${kind}Count`]);
  useEffect(() => {
    if (answer.loading || answer.error) return;
    const timer = setInterval(
      () => document.hidden || refresh(),
      isEmpty ? REFRESH_MS.waiting : REFRESH_MS.working,
    );
    return () => clearInterval(timer);
  }, [isEmpty, answer.loading]);
  if (isEmpty) return h(Welcome);

  return h(Answer, { of: answer }, ({ overview, failures, datasets }) =>
    h(
      Page,
      { title: "Overview" },
      tiles(overview),
      preview(failures.nodes, datasets.nodes),
      h("div.pair.uneven", h(Activity, { params }), today(overview.runsToday)),
      h(
        "div.pair",
        feed(
          "Recently updated",
          href(["datasets"], { order: "recent" }),
          datasets.nodes.map(update),
          "No datasets yet",
        ),
        feed(
          "Recent failures",
          href(["runs"], { state: "failed" }),
          failures.nodes.map(failure),
          "No run has failed",
        ),
      ),
    ),
  );
}
