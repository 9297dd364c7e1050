// Numbers, times and names as people read them. Times are in the browser's zone.

export const UNKNOWN = "–";
export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const whole = new Intl.NumberFormat("en");
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const relative = new Intl.RelativeTimeFormat("en");
const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const calendar = { day: "numeric", month: "short" };
const SPANS = { year: 365 * DAY, month: 30 * DAY, day: DAY, hour: HOUR, minute: MINUTE };

const ifKnown = (format) => (value) => (value == null ? UNKNOWN : format(value));
const timeFormat = (options) => {
  const { format } = new Intl.DateTimeFormat("en-GB", options);
  return ifKnown((time) => format(new Date(time)));
};

export const count = ifKnown(whole.format);
export const compact = ifKnown(short.format);
export const dateTime = timeFormat({ ...calendar, year: "numeric", ...clock });
export const exactTime = timeFormat({ ...calendar, year: "numeric", ...clock, second: "2-digit" });
export const day = timeFormat(calendar);
export const timeOfDay = timeFormat(clock);

export const bytes = ifKnown((size) => {
  const power = Math.min(5, Math.floor(Math.log10(Math.max(1, Math.abs(size))) / 3));
  return `${Number((size / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB", "PB"][power]}`;
});

export const duration = ifKnown((ms) => {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  const units = [
    ["d", DAY],
    ["h", HOUR],
    ["min", MINUTE],
    ["s", 1000],
  ];
  const first = units.findIndex(([, size]) => ms >= size);
  const [[unit, size], next] = units.slice(first);
  const rest = next && Math.floor((ms % size) / next[1]);
  return `${Math.floor(ms / size)} ${unit}${rest ? ` ${rest} ${next[0]}` : ""}`;
});

export function ago(time) {
  const offset = new Date(time) - Date.now();
  const [unit, size] = Object.entries(SPANS).find(([, size]) => Math.abs(offset) >= size) ?? [];
  return unit ? relative.format(Math.trunc(offset / size), unit) : "just now";
}

export function plural(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** `COBOL_COPYBOOK` is "Cobol copybook". */
export function words(constant) {
  return constant.charAt(0).toUpperCase() + constant.slice(1).toLowerCase().replaceAll("_", " ");
}

/** Keeps the end, which is where the names of one estate differ. It cuts between parts or words if it can. */
export function tail(name, length) {
  const letters = [...name];
  if (letters.length <= length) return name;
  const end = letters.slice(-length).join("");
  const cut = [/[./].{12}/s, /[_-].{12}/s].map((border) => end.search(border)).find((at) => at >= 0);
  return `…${cut === undefined ? end : end.slice(cut + 1)}`;
}
