// Charts over time. Marks are placed in percentages, so that they fit any width without being measured.

import { h, useState } from "../dom.js";
import { DAY, day, timeOfDay } from "../format.js";

const percent = (share) => `${(100 * share).toFixed(3)}%`;

/** The least round number, whose half is round too, that is no less than `value`. */
function roundUp(value, unit) {
  const units = Math.max(value / unit, 2);
  const power = 10 ** Math.floor(Math.log10(units));
  return (
    unit * power * [1, 2, 3, 4, 6, 8, 10].find((step) => step * power >= units && (step * power) % 2 === 0)
  );
}

/** The axes. `draw` gets the scales, and the props that make a mark explain itself when pointed at. */
function Plot({ label, since, until, most, format, unit = 1, draw }) {
  const [reading, setReading] = useState(null);
  const top = roundUp(most, unit);
  const x = (time) => (until > since ? (time - since) / (until - since) : 0.5);
  const explain = (text) => {
    const [show, hide] = [() => setReading(text), () => setReading(null)];
    return { "aria-label": text, onPointerEnter: show, onFocus: show, onPointerLeave: hide, onBlur: hide };
  };
  const tick = until - since > 3 * DAY ? day : (time) => `${day(time)} ${timeOfDay(time)}`;
  const shares = until > since ? [0, 0.25, 0.5, 0.75, 1] : [0.5];
  return h(
    "figure.chart",
    h("figcaption", h("span", label), h("span.reading", reading)),
    h(
      "div.y-axis",
      [top, top / 2, 0].map((value) => h("span", value ? format(value) : "0")),
    ),
    h("div.marks", draw({ x, y: (value) => value / top, explain })),
    h(
      "div.x-axis",
      shares.map((share) => h("span", tick(since + share * (until - since)))),
    ),
  );
}

/** A bar has a `time`, a `text`, an `href` and `parts`, each a `value` and a `look`. `step` is its span. */
export function Bars({ bars, step, ...plot }) {
  const total = ({ parts }) => parts.reduce((sum, { value }) => sum + value, 0);
  const times = bars.map(({ time }) => time);
  const [since, until] = [Math.min(...times), Math.max(...times) + (step ?? 0)];
  const draw = ({ x, y, explain }) =>
    bars.map((bar) =>
      h(
        "a.bar",
        {
          class: !step && "instant",
          href: bar.href,
          tabIndex: -1,
          style: { left: percent(x(bar.time)), width: step && percent(step / (until - since)) },
          ...explain(bar.text),
        },
        bar.parts.map(({ value, look }) => h("i", { class: look, style: { height: percent(y(value)) } })),
      ),
    );
  return h(Plot, { ...plot, since, until, most: Math.max(...bars.map(total)), draw });
}

/** Points, oldest first, have a `time`, a `value` and a `text`. */
export function Line({ points, ...plot }) {
  const draw = ({ x, y, explain }) => {
    const line = points.map(({ time, value }) => `${x(time)},${1 - y(value)}`).join(" ");
    const floor = `${x(points.at(-1).time)},1 ${x(points[0].time)},1`;
    return [
      h(
        "svg",
        { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": true },
        h("polygon", { points: `${line} ${floor}` }),
        h("polyline", { points: line }),
      ),
      points.map(({ time, value, text }) =>
        h("i.point", {
          role: "img",
          style: { left: percent(x(time)), bottom: percent(y(value)) },
          ...explain(text),
        }),
      ),
    ];
  };
  const most = Math.max(...points.map(({ value }) => value));
  return h(Plot, { ...plot, since: points[0].time, until: points.at(-1).time, most, draw });
}

/** One row of a Gantt chart. */
export function span(start, end, since, until, look) {
  const whole = until - since || 1;
  const style = { left: percent((start - since) / whole), width: percent((end - start) / whole) };
  return h("div.track", h("i", { class: look, style }));
}
