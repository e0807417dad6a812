// The parameters of an upload, and their names on the screen. The upload's form and its messages both take them from here.

/** @typedef {`POST /v1/datasets/{dataset}/${Api.Kind}`} UploadRoute */
/** @typedef {{ [Route in UploadRoute]: keyof Api.QueryParams<Route> }[UploadRoute]} UploadParam */

/**
 * @typedef {object} ParamInfo
 * @property {string} label
 * @property {string} [ifEmpty] what the server does without the parameter, or an example of it
 * @property {Record<string, string>} [choices] the label of each value, for a parameter that has a menu
 * @property {string} [help]
 */

/**
 * The separators, by the names that the parameter `separator` takes.
 * @type {Record<string, string>}
 */
export const separators = { tab: "\t", "::": "::", comma: ",", semicolon: ";", pipe: "|", space: " " };

/** @satisfies {Partial<Record<UploadParam, ParamInfo>>} */
export const uploadParams = {
  encoding: {
    label: "Encoding",
    ifEmpty: "UTF-8",
    help: "Change it if the letters below look wrong.",
    choices: {
      "windows-1252": "Western (Latin-1, Windows-1252)",
      "windows-1250": "Central European (Windows-1250)",
      "windows-1251": "Cyrillic (Windows-1251)",
      gb18030: "Chinese (GBK, GB 18030)",
      big5: "Chinese (Big5)",
      shift_jis: "Japanese (Shift JIS)",
      "euc-kr": "Korean (EUC-KR)",
      "utf-16le": "UTF-16",
      "utf-16be": "UTF-16, big-endian",
    },
  },
  mode: { label: "Data already there", ifEmpty: "Add to it", choices: { replace: "Replace it all" } },
  layout: {
    label: "Layout",
    ifEmpty: "One record a line",
    choices: { baskets: "A basket a line", lists: "A user and their items a line" },
  },
  header: {
    label: "First row",
    ifEmpty: "Tell from the file",
    choices: { true: "Names the columns", false: "Is data" },
  },
  separator: {
    label: "Separator",
    ifEmpty: "Tell from the file",
    choices: Object.fromEntries(Object.keys(separators).map((name) => [name, name])),
  },
  sheet: { label: "Sheet of a workbook", ifEmpty: "The one that fits" },
  include: { label: "Files of a zip archive", ifEmpty: "All", help: "A name, or a pattern such as *.csv." },
  time_format: { label: "Time format", ifEmpty: "Such as %d/%m/%Y" },
  timezone: { label: "Time zone", ifEmpty: "UTC" },
  missing: { label: "An empty cell is written", ifEmpty: "Such as NA" },
  category_separator: { label: "Between categories", ifEmpty: "A bar, as in a|b" },
  type: { label: "Type of event", ifEmpty: "view", help: "For rows that have none, such as purchase." },
  on_repeat: {
    label: "A repeated rating",
    ifEmpty: "Replaces the last",
    choices: { latest: "Replaces it unless it is older", sum: "Adds to it" },
  },
  item_pattern: {
    label: "Item pattern",
    ifEmpty: "None",
    help: "In place of the path: a regular expression over the URI, whose first group is the item.",
  },
  user_field: { label: "User", ifEmpty: "remote_addr", help: "The variable that tells users apart." },
  log_format: { label: "Log format", ifEmpty: "combined", help: "As in nginx.conf." },
  ignore_robots: {
    label: "Requests by robots",
    ifEmpty: "Count them",
    help: "Such as search engines' crawlers.",
    choices: { true: "Leave them out" },
  },
  format: { label: "The file holds", choices: { nginx: "Plays, in an nginx log" } },
  columns: { label: "Which column is which" },
  on_error: { label: "Skip bad rows" },
};
