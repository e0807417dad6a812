const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const significant = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const relative = new Intl.RelativeTimeFormat("en");

/** A number of any size, to three digits or the nearest whole. @param {number | null} value */
export const number = (value) => (value === null ? "–" : (Math.abs(value) >= 100 ? whole : significant).format(value));

/** Writes a column's numbers with the same decimals: enough to tell its largest apart. @param {(number | null)[]} values */
export function evenly(values) {
  const largest = Math.max(...values.map((value) => Math.abs(value ?? 0)));
  const wanted = values.every((value) => Number.isInteger(value ?? 0)) ? 0 : 2 - Math.floor(Math.log10(largest));
  const digits = Math.min(12, Math.max(0, wanted));
  const format = new Intl.NumberFormat("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
  return (/** @type {number | null} */ value) => (value === null ? "–" : format.format(value));
}

/** @param {number | null} share */
export const percent = (share) => (share === null ? "–" : `${(100 * share).toFixed(share > 0 && share < 0.001 ? 3 : 1)}%`);

/** @param {number} n @param {string} one @param {string} [many] */
export const count = (n, one, many = `${one}s`) => `${whole.format(n)} ${n === 1 ? one : many}`;

/** @param {number} n */
export function bytes(n) {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(n, 1)) / 3));
  return `${number(n / 1000 ** power)} ${["bytes", "kB", "MB", "GB"][power]}`;
}

/** @param {number} seconds @returns {[number, Intl.RelativeTimeFormatUnit]} */
function inUnits(seconds) {
  if (seconds >= 2 * 86400) return [seconds / 86400, "day"];
  if (seconds >= 3600) return [seconds / 3600, "hour"];
  return seconds >= 60 ? [seconds / 60, "minute"] : [seconds, "second"];
}

/** @param {number} seconds */
export function duration(seconds) {
  const [amount, unit] = inUnits(seconds);
  return `${number(amount)} ${unit}${amount === 1 ? "" : "s"}`;
}

/** @param {string} time */
export function ago(time) {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  const [amount, unit] = inUnits(seconds);
  return seconds < 60 ? "just now" : relative.format(-Math.floor(amount), unit);
}
