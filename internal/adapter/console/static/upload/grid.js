// Splits some of a file's lines into cells, only for the preview. What is stored is the server's reading of the file,
// which a dry run reports.

/** How many records are taken from the start of a text. About as many more lines are taken from the rest. */
const SAMPLED_ROWS = 40;
const MAX_LINE_LENGTH = 4000;
const MAX_JSON_LENGTH = 32_000;

/** Matches a JSON object that has no object inside it. */
const FLAT_JSON_OBJECT = /\{(?:[^{}"]|"(?:[^"\\]|\\.)*")*\}/g;

/** Matches a JSON string, or matches and captures a number outside any string. */
const JSON_STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|(-?\d[\d.eE+-]*)/g;

/**
 * The separators by name, in the order in which they are tried.
 * @type {Record<string, string>}
 */
export const separators = { tab: "\t", "::": "::", comma: ",", semicolon: ";", pipe: "|", space: " " };

/**
 * @typedef {object} Grid
 * @property {string[][]} rows
 * @property {string[]} [keys] the names of the columns, for JSON, whose rows hold only values
 */

/**
 * The lines of a text that are not blank.
 * @param {string} text
 */
export function linesOf(text) {
  return text.split(/\r\n?|\n/).filter((line) => line.trim());
}

/**
 * Splits a line into cells, which may be quoted as in CSV.
 * @param {string} line
 * @param {string} separator
 */
function splitLine(line, separator) {
  // The pattern below cannot match an empty first cell.
  if (separator !== " " && line.startsWith(separator)) return line.split(separator);

  const between = separator === " " ? " +" : separator.replace("|", "\\|");
  const cellEnd = `(?=${between}|$)`;
  const quotedCell = `"((?:[^"]|"")*)"${cellEnd}`;
  const bareCell = `(.*?)${cellEnd}`;
  const cell = new RegExp(`(?:^|${between})(?:${quotedCell}|${bareCell})`, "gy");

  const trimmed = line.replace(/^ +| +$/g, "");
  return Array.from(trimmed.matchAll(cell), ([, quoted, bare = ""]) => quoted?.replaceAll('""', '"') ?? bare.trim());
}

/**
 * Splits lines, and returns the rows that have the usual number of cells. It returns undefined if the lines do not look
 * like a table with this separator.
 * @param {string[]} lines
 * @param {string} separator
 */
function tableRows(lines, separator) {
  const rows = lines.map((line) => splitLine(line, separator));
  const widths = rows.map((row) => row.length).sort((a, b) => a - b);
  const medianWidth = widths[Math.floor(widths.length / 2)] ?? 0;
  if (medianWidth <= 1) return undefined;

  // A few lines of prose can have the same number of words by chance.
  if (separator === " " && medianWidth > 4 && rows.length <= 10) return undefined;

  const regular = rows.filter((row) => row.length === medianWidth);
  return regular.length >= 0.75 * rows.length ? regular : undefined;
}

/**
 * Reads the objects of JSON or JSON Lines, which may be cut short.
 * @param {string} text
 * @returns {Grid | undefined}
 */
function jsonGrid(text) {
  /** @type {Record<string, unknown>[]} */
  const objects = [];
  for (const [source] of text.slice(0, MAX_JSON_LENGTH).matchAll(FLAT_JSON_OBJECT)) {
    // Numbers are quoted so that they keep their digits, as they do on the server. An ID may be too long for a float.
    const withQuotedNumbers = source.replace(JSON_STRING_OR_NUMBER, (token, number) =>
      number ? `"${number}"` : token,
    );
    try {
      objects.push(JSON.parse(withQuotedNumbers));
    } catch {
      // The dry run lists the lines that are broken.
    }
  }

  const keys = [...new Set(objects.flatMap(Object.keys))];
  if (keys.length === 0) return undefined;

  const rows = objects.slice(0, SAMPLED_ROWS).map((object) => keys.map((key) => String(object[key] ?? "")));
  return { keys, rows };
}

/**
 * Takes a text's first lines, and more that are spread over the rest, so that a file sorted by user yields several
 * users.
 * @param {string} text
 */
function sampleLines(text) {
  const lines = linesOf(text);
  const stride = Math.ceil(lines.length / SAMPLED_ROWS);
  const last = lines.length - 1; // It may be cut short.

  const sampled = lines.filter((_, i) => i < SAMPLED_ROWS || (i % stride === 0 && i < last));
  return sampled.map((line) => line.slice(0, MAX_LINE_LENGTH));
}

/**
 * Reads a text as a table, or returns undefined if it does not look like one.
 * @param {string} text
 * @param {string} [separator] a separator or its name; without it, each is tried
 * @returns {Grid | undefined}
 */
export function gridOf(text, separator) {
  const isJSON = /^\s*(\[\s*)?\{/.test(text);
  if (isJSON) return jsonGrid(text);

  const lines = sampleLines(text);
  if (separator) {
    const given = separators[separator] ?? separator;
    return { rows: tableRows(lines, given) ?? lines.map((line) => splitLine(line, given)) };
  }

  for (const candidate of Object.values(separators)) {
    const rows = tableRows(lines, candidate);
    if (rows) return { rows };
  }

  return undefined;
}

/**
 * Guesses whether the first row is a header: it has no number, and has a word above a cell with a digit.
 * @param {Grid} grid
 */
export function seemsToHaveHeader(grid) {
  const [first = [], second = []] = grid.rows;
  const hasNumberOrBlank = first.some((cell) => /^[\d.-]*$/.test(cell));
  const hasWordAboveDigits = first.some((cell, i) => !/\d/.test(cell) && /\d/.test(second[i] ?? ""));

  return !hasNumberOrBlank && hasWordAboveDigits;
}
