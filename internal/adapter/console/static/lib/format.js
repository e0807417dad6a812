// Writes numbers, sizes and times for people.

const NO_VALUE = "–";

export const MINUTE = 60;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const wholeNumber = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const upToFourDecimals = new Intl.NumberFormat("en", { maximumFractionDigits: 4 });
const twoDecimals = new Intl.NumberFormat("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const dayAndTime = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "short" });
const relativeTime = new Intl.RelativeTimeFormat("en");

/**
 * Writes a number to three significant digits or, from 100 up, to the nearest whole.
 * @param {number | null} value
 */
export function number(value) {
  if (value === null) return NO_VALUE;
  return Math.abs(value) >= 100 ? wholeNumber.format(value) : threeDigits.format(value);
}

/**
 * Returns a function that writes all numbers of a column with the same decimals: none if all are whole, and otherwise
 * enough to give the largest three significant digits.
 * @param {(number | null)[]} values
 * @returns {(value: number | null) => string}
 */
export function columnFormat(values) {
  let decimals = 0;
  if (!values.every((value) => Number.isInteger(value ?? 0))) {
    const largest = Math.max(...values.map((value) => Math.abs(value ?? 0)));
    const needed = 2 - Math.floor(Math.log10(largest));
    decimals = Math.min(12, Math.max(0, needed));
  }

  const format = new Intl.NumberFormat("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
  return (value) => (value === null ? NO_VALUE : format.format(value));
}

/**
 * Writes a share as a percentage. A tiny one gets more decimals, so that it does not read as 0.
 * @param {number | null} share
 */
export function percent(share) {
  if (share === null) return NO_VALUE;

  const decimals = share > 0 && share < 0.001 ? 3 : 1;
  return `${(100 * share).toFixed(decimals)}%`;
}

/**
 * Writes a relative change with its sign, as in "+12.5%".
 * @param {number | null} change
 */
export function signedPercent(change) {
  if (change === null || !Number.isFinite(change)) return NO_VALUE;
  return `${change < 0 ? "−" : "+"}${percent(Math.abs(change))}`;
}

/**
 * Writes an amount of money. The server does not know its currency.
 * @param {number} amount
 */
export function money(amount) {
  return twoDecimals.format(amount);
}

/**
 * Writes a property's value. A list's elements are set apart by a dot, since each may hold commas of its own.
 * @param {unknown} value
 * @param {Api.PropertyType} [type]
 */
export function propertyText(value, type) {
  if (value === undefined || value === null) return "";
  if (Array.isArray(value)) return value.join(" · ");
  if (typeof value === "boolean") return value ? "yes" : "no";

  // A year or a code reads wrongly with a thousands separator.
  if (typeof value === "number") return Number.isInteger(value) ? String(value) : upToFourDecimals.format(value);

  if (type === "time") return String(value).replace("T00:00:00Z", "");
  return String(value);
}

/**
 * Writes a time in the reader's zone, as in "Mar 1, 2024, 12:00 PM".
 * @param {string} time in RFC 3339
 */
export function dateTime(time) {
  return dayAndTime.format(new Date(time));
}

/**
 * Writes a number with its noun, as in "1 dish" or "2 dishes".
 * @param {number} n
 * @param {string} singular
 * @param {string} [plural]
 */
export function count(n, singular, plural = `${singular}s`) {
  return `${wholeNumber.format(n)} ${n === 1 ? singular : plural}`;
}

/**
 * Writes a size in decimal units, as in "262 kB".
 * @param {number} n
 */
export function bytes(n) {
  const units = ["bytes", "kB", "MB", "GB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log10(Math.max(n, 1)) / 3));
  return `${number(n / 1000 ** power)} ${units[power]}`;
}

/**
 * Converts seconds to the unit that reads best.
 * @param {number} seconds
 * @returns {[number, Intl.RelativeTimeFormatUnit]}
 */
function inBestUnit(seconds) {
  if (seconds >= 2 * DAY) return [seconds / DAY, "day"];
  if (seconds >= HOUR) return [seconds / HOUR, "hour"];
  if (seconds >= MINUTE) return [seconds / MINUTE, "minute"];
  return [seconds, "second"];
}

/**
 * Writes a length of time, as in "1.5 minutes".
 * @param {number} seconds
 */
export function duration(seconds) {
  const [amount, unit] = inBestUnit(seconds);
  return `${number(amount)} ${unit}${amount === 1 ? "" : "s"}`;
}

/**
 * Writes how long ago a time was, as in "3 hours ago".
 * @param {string} time in RFC 3339
 */
export function ago(time) {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  if (seconds < MINUTE) return "just now";

  const [amount, unit] = inBestUnit(seconds);
  return relativeTime.format(-Math.floor(amount), unit);
}
