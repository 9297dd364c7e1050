// Signs in, and shows the view that the address names.

import { Caller } from "./access.js";
import { useQuery } from "./api.js";
import { h, render, useErrorBoundary, useLayoutEffect, useRef } from "./dom.js";
import { Answer, Failure, Missing } from "./parts/states.js";
import { useRoute } from "./router.js";
import { TopBar } from "./top-bar.js";
import { Datasets, Jobs } from "./views/catalog.js";
import { Dashboard } from "./views/dashboard.js";
import { Dataset } from "./views/dataset.js";
import { Event, Events } from "./views/events.js";
import { Job } from "./views/job.js";
import { Run } from "./views/run.js";
import { Runs } from "./views/runs.js";
import { Schema } from "./views/schema.js";
import { Schemas } from "./views/schemas.js";

// By the address's first segment: the view, and how many further segments name its subject.
const VIEWS = new Map([
  ["", [Dashboard, 0]],
  ["datasets", [Datasets, 0]],
  ["dataset", [Dataset, 2]],
  ["jobs", [Jobs, 0]],
  ["job", [Job, 2]],
  ["runs", [Runs, 0]],
  ["run", [Run, 1]],
  ["events", [Events, 0]],
  ["event", [Event, 1]],
  ["schemas", [Schemas, 0]],
  ["schema", [Schema, 1]],
]);

function View({ view, path, params }) {
  const [error, retry] = useErrorBoundary(reportError);
  return error ? h(Failure, { error, retry }) : h(view, { path, params });
}

function App() {
  const { path, params } = useRoute();
  const [section, ...rest] = path;
  const [view, segments] = VIEWS.get(section) ?? [];
  const subject = JSON.stringify([section, rest.slice(0, segments)]);
  const caller = useQuery("{ viewer { name role } }", {}, { aside: true });
  const main = useRef();
  useLayoutEffect(() => {
    scrollTo(0, 0);
    main.current.focus({ preventScroll: true });
  }, [subject]);

  const content = ({ viewer }) =>
    view && rest.length >= segments
      ? h(Caller.Provider, { value: viewer }, h(View, { key: subject, view, path: rest, params }))
      : h(Missing, { what: "page" });
  return [
    h(TopBar, { section, caller: caller.data?.viewer }),
    h("main", { ref: main, tabIndex: -1 }, h(Answer, { of: caller }, content)),
  ];
}

render(h(App), document.getElementById("viewer"));
