// Runs over time, by state.

import { h } from "../dom.js";
import { DAY, HOUR, compact, count, dateTime } from "../format.js";
import { Bars } from "../parts/charts.js";
import { Segments } from "../parts/controls.js";
import { Panel } from "../parts/frames.js";
import { STATES } from "../parts/labels.js";
import { Empty, Query } from "../parts/states.js";
import { href, setParams } from "../router.js";

const ACTIVITY = `
query Activity($since: DateTime!, $step: Duration!) {
  activity(since: $since, step: $step) { start runs { state count } }
}`;
const RANGES = [
  { name: "day", label: "24 hours", length: DAY, step: HOUR, caption: "Runs each hour" },
  { name: "week", label: "7 days", length: 7 * DAY, step: 6 * HOUR, caption: "Runs each six hours" },
  { name: "month", label: "30 days", length: 30 * DAY, step: DAY, caption: "Runs each day" },
];

/** Buckets line up with local midnight, and the last one has the present in it. */
function firstBucket({ length, step }) {
  const midnight = new Date().setHours(0, 0, 0, 0);
  return new Date(midnight + (Math.floor((Date.now() - midnight) / step) + 1) * step - length).toISOString();
}

function barOf({ start, runs }, step) {
  const time = Date.parse(start);
  const counts = STATES.flatMap((state) => runs.filter((each) => each.state === state && each.count));
  const told = counts.map((each) => `${count(each.count)} ${each.state.toLowerCase()}`).join(", ");
  return {
    time,
    text: `${dateTime(time)}: ${told || "no runs"}`,
    href: href(["runs"], { since: start, until: new Date(time + step).toISOString() }),
    parts: counts.map(({ state, count }) => ({ value: count, look: state.toLowerCase() })),
  };
}

export function Activity({ params }) {
  const range = RANGES.find(({ name }) => name === params.range) ?? RANGES[1];
  const { step, caption, label } = range;
  const options = RANGES.map(({ name, label }) => [name, label]);
  const actions = h(Segments, {
    label: "Period",
    options,
    value: range.name,
    onChange: (name) => setParams({ range: name }),
  });
  const variables = { since: firstBucket(range), step: `PT${step / HOUR}H` };
  return h(
    Panel,
    { title: "Activity", actions },
    h(Query, { key: range.name, query: ACTIVITY, variables, aside: true }, ({ activity }) => {
      const bars = activity.map((bucket) => barOf(bucket, step));
      return bars.some(({ parts }) => parts.length)
        ? h(Bars, { label: caption, bars, step, format: compact })
        : h(Empty, { title: `No runs in the last ${label}` });
    }),
  );
}
