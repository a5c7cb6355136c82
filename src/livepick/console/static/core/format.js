const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const SHORT = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const TIME = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const TODAY = new Intl.DateTimeFormat("en", TIME);
const EARLIER = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", ...TIME });

export const number = (value) =>
  value == null ? "–" : (Math.abs(value) >= 100 ? WHOLE : SHORT).format(value);

export const percent = (share) => (share == null ? "–" : `${Math.round(100 * share)}%`);

export const counted = (count, one, many = `${one}s`) =>
  `${number(count)} ${count === 1 ? one : many}`;

export const modelName = (version) => (version ? `Model ${version}` : "Untaught");

export function clock(seconds) {
  const date = new Date(1000 * seconds);
  return (date.toDateString() === new Date().toDateString() ? TODAY : EARLIER).format(date);
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
