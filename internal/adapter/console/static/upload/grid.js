// Splits some of a file's lines into cells, for show. What is stored is the server's reading, which the dry run reports.

const LINES = 40;

/** @type {Record<string, string>} */
export const separators = { tab: "\t", "::": "::", comma: ",", semicolon: ";", pipe: "|", space: " " };

/**
 * @typedef {object} Grid
 * @property {string[][]} rows
 * @property {string[]} [keys] for JSON, whose rows hold only values
 */

/** @param {string} text */
export const linesOf = (text) => text.split(/\r\n?|\n/).filter((line) => line.trim());

/** @param {string} line @param {string} separator */
function split(line, separator) {
  const between = separator === " " ? " +" : separator.replace("|", "\\|");
  const cell = new RegExp(`(?:^|${between})(?:"((?:[^"]|"")*)"(?=${between}|$)|(.*?)(?=${between}|$))`, "gy");
  const cells = [...line.replace(/^ +| +$/g, "").matchAll(cell)].map(
    ([, quoted, bare = ""]) => quoted?.replaceAll('""', '"') ?? bare.trim(),
  );
  return line.startsWith(separator) && separator !== " " ? line.split(separator) : cells;
}

/** The rows, if nearly all have the same number of cells. @param {string[]} lines @param {string} separator */
function regularRows(lines, separator) {
  const rows = lines.map((line) => split(line, separator));
  const width = rows.map((row) => row.length).sort((a, b) => a - b)[rows.length >> 1] ?? 0;
  const regular = rows.filter((row) => row.length === width);
  return width > 1 && regular.length >= 0.75 * rows.length && (separator !== " " || width <= 4 || rows.length > 10) ? regular : undefined;
}

/** @param {string} text @returns {Grid | undefined} */
function objectsOf(text) {
  /** @type {Record<string, unknown>[]} */
  const objects = [];
  for (const [object] of text.slice(0, 32_000).matchAll(/\{(?:[^{}"]|"(?:[^"\\]|\\.)*")*\}/g)) {
    try {
      // Numbers keep their digits, as they do on the server: an ID may be too long for a float.
      objects.push(JSON.parse(object.replace(/"(?:[^"\\]|\\.)*"|(-?\d[\d.eE+-]*)/g, (all, digits) => (digits ? `"${digits}"` : all))));
    } catch {
      // The dry run lists broken lines.
    }
  }
  const keys = [...new Set(objects.flatMap(Object.keys))];
  return keys.length ? { keys, rows: objects.slice(0, LINES).map((object) => keys.map((key) => String(object[key] ?? ""))) } : undefined;
}

/** @param {string} text @param {string} [separator] @returns {Grid | undefined} undefined unless the text is a table */
export function gridOf(text, separator) {
  if (/^\s*(\[\s*)?\{/.test(text)) return objectsOf(text);
  const all = linesOf(text);
  const stride = Math.ceil(all.length / LINES);
  // Beyond the first, lines are spread out: in a file sorted by user, they then name several.
  const lines = all.filter((_, i) => i < LINES || (i % stride === 0 && i < all.length - 1)).map((line) => line.slice(0, 4000));
  if (separator) {
    const known = separators[separator] ?? separator;
    return { rows: regularRows(lines, known) ?? lines.map((line) => split(line, known)) };
  }
  const rows = Object.values(separators)
    .map((candidate) => regularRows(lines, candidate))
    .find(Boolean);
  return rows && { rows };
}

/** Whether the first row is words above numbers or codes. @param {Grid} grid */
export const seemsHeaded = ({ rows: [first = [], second = []] }) =>
  !first.some((cell) => /^[\d.-]*$/.test(cell)) && first.some((cell, i) => !/\d/.test(cell) && /\d/.test(second[i] ?? ""));
