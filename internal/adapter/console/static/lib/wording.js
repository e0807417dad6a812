// Puts the server's messages into the screen's words. The server writes for the callers of its API, so it names settings,
// parameters and routes, where a user of the console sees labeled fields and links.
import { duration, number } from "./format.js";
import { href } from "./route.js";
import { fieldsByPath } from "./settings.js";
import { sources } from "./sources.js";
import { uploadParams } from "./upload-params.js";

/** @import { ParamInfo } from "./upload-params.js" */

/**
 * The parameters that messages name: those of an upload, and those of a training or a tuning.
 * @type {Map<string, ParamInfo>}
 */
const params = new Map(
  Object.entries({
    ...uploadParams,
    budget: { label: "For at most" },
    force: { label: "Replace the model even if the new one is worse" },
  }),
);

/** A setting, or an element of one that is a list. */
const SETTING = /\b((?:ratings|items|texts|restaurants|events|for_you)\.[a-z_]+|max_stale_seconds)\b(?:\[\d+\])?/g;

/** A parameter with its value, if it has one, and the words before it that decide how it is put. */
const PARAMETER = /(\b(?:[Gg]ive|[Pp]ass|add|such as|as in|like|or) )?\b([a-z_]+)=(\S*?)(?=[,;.]?(?:\s|$))/g;

/** Text in double quotes, which is the user's own and must stay as it is. */
const QUOTED = /"(?:[^"\\]|\\.)*"/g;

/** Stands for quoted text while the rest is reworded. It is a character for private use, which the server escapes. */
const PLACEHOLDER = /\uE000(\d+)\uE000/g;

/**
 * Advice that has another form in the console. These are applied first, to the message as it came.
 * @type {[RegExp, (...groups: string[]) => string][]}
 */
const advice = [
  [
    /PATCH the settings with \{"events": \{"horizon_seconds": (\d+)\}\}/g,
    (n) => `set events.horizon_seconds to ${duration(+n)}`,
  ],
  [/(_seconds) \((\d+)\)/g, (name, n) => `${name} (${duration(+n)})`],
  [
    /(_seconds) is (-?\d+), but must be from (\d+) to (\d+)/g,
    (name, n, least, most) => `${name} is ${duration(+n)}, but must be from ${duration(+least)} to ${duration(+most)}`,
  ],
  [
    /PATCH the settings with \{"\w+": \{"properties".*?\}\}\}/g,
    () => "change it in the settings, under “Types of properties”",
  ],
  [/PATCH the settings with \{"engine": "local"\}/g, () => "set “Engine” to local"],
  [/: PATCH .*?\}\}/g, () => ""],
  [/, as in \{"sources".*\}/g, () => ""],
  [/^This route takes/g, () => "That takes"],
  [/: at position (\d+):/g, (position) => `. At character ${position},`],
  [/^(\d+) of (\d+) events/g, (part, all) => `${number(+part)} of ${number(+all)} events`],
  [/ is not after its from/g, () => " is not after “From”"],
  [/^q is/g, () => "The phrase is"],
  [/see \/concordance\?q=\S*?(?=\.?(?:\s|$))/g, () => "see the concordance"],
  [/leave mode=replace out/g, () => "add to the data instead"],
  [/hidden=true/g, () => "true in a column named hidden"],
  [/category_separator=,/g, () => "category_separator=comma"],
  [/describe it with (?=a pattern such as time_format=)/g, () => "set “Time format” to "],
  [/,? as in columns=\S+?(?=[,;.]?(?:\s|$))/g, () => " under “Which column is which”"],
  [/the parameters for reading it/g, () => "how it is read"],
  [/^"([a-z_.]+)" must be/g, (path) => `${path} must be`],
  [/^Under ratings, (\w+)\.(\w+)/g, (measure, name) => `${name} of ${measure}`],
  [
    /name its encoding with encoding=.*/g,
    () => "choose its encoding. A file from Excel in Western Europe or America is usually Western",
  ],
  [/(?:pass|give) on_error=skip/g, () => "tick “Skip bad rows”"],
  [/(?:or )?(?:[Tt]rain )?with force=true/g, () => "or tick “Replace the model even if the new one is worse”"],
  [/[Aa] larger budget=/g, () => "more time"],
  [/PATCH them with its settings/g, () => "press “Apply the best”"],
  [/POST some to its \/\w+/g, () => "Upload some"],
  [/and then to its \/train/g, () => "and then train"],
  [/POST to its \/train/g, () => "Train it first"],
  [/POST its record to the dataset's \/items/g, () => "Upload its record to the catalog"],
  [/Its \/train has been called: follow GET \S+\./g, () => "Its training is under way."],
  [/; try again shortly, or follow GET \S+\./g, () => ". The list shows here as soon as that ends."],
  [/An upload starts another, and so does a PATCH of the settings with \{\}/g, () => "Start it again under Jobs"],
  [/;? ?\(in a URL, [^)]*\)/g, () => ""],
  [/, as if by columns=\S+?(?=\.?(?:\s|$))/g, () => ""],
];

/** Marks a sentence or a clause that only a caller of the API can act on. */
const FOR_CALLERS = /\b(?:GET|POST|PUT|PATCH|curl|dry_run)\b|\s\/(?:docs|texts|words|restaurants)\b/;

/**
 * @param {string} message an error's detail, or a note
 */
export function inScreenWords(message) {
  let text = message;
  for (const [pattern, reword] of advice) {
    text = text.replace(pattern, (_, ...groups) => reword(...groups));
  }

  /** @type {string[]} */
  const quoted = [];
  text = text.replace(QUOTED, (match) => `\uE000${quoted.push(match) - 1}\uE000`);

  text = text.replace(PARAMETER, parameterWords);
  text = text.replace(SETTING, (match, path) => quote(labelOfSetting(path)) || match);
  text = text.replace(/`([a-z-]+)`/g, (match, name) => quote(labelOfSource(name)) || match);

  text = withoutCalls(text) || text;

  text = text.replace(PLACEHOLDER, (_, index) => quoted[+index] ?? "");
  return asSentence(text);
}

/**
 * Leaves out the clauses that tell a caller which request to send.
 * @param {string} text
 */
function withoutCalls(text) {
  const sentences = text.split(/(?<=[.?]) /).map((sentence) => {
    const [main = "", ...further] = sentence.split("; ");
    if (FOR_CALLERS.test(main)) return "";

    const kept = further.filter((clause) => !FOR_CALLERS.test(clause));
    return kept.length === further.length ? sentence : [main, ...kept].join("; ").replace(/\.?$/, ".");
  });

  return sentences.filter(Boolean).join(" ");
}

/**
 * Rewords one match of `PARAMETER`.
 * @param {string} match
 * @param {string | undefined} lead
 * @param {string} name
 * @param {string} value
 */
function parameterWords(match, lead = "", name, value) {
  const info = params.get(name);
  if (!info) return match;

  const label = quote(info.label);
  const shownValue = name === "columns" ? "" : quote(info.choices?.[value] ?? value);

  if (/^(give|pass|add)/i.test(lead)) {
    const verb = /^[A-Z]/.test(lead) ? "Set" : "set";
    return shownValue ? `${verb} ${label} to ${shownValue}` : `${verb} ${label}`;
  }

  // An example follows the name of its parameter.
  if (lead && shownValue) return `${lead}${shownValue}`;
  return shownValue ? `${label} set to ${shownValue}` : `${lead}${label}`;
}

/** @param {string} path */
function labelOfSetting(path) {
  return path.endsWith(".properties") ? "Types of properties" : fieldsByPath.get(path)?.label;
}

/** @param {string} name */
function labelOfSource(name) {
  return Object.entries(sources).find(([source]) => source === name)?.[1].label;
}

/** @param {string | undefined} text */
function quote(text) {
  return text ? `“${text}”` : "";
}

/**
 * Starts each sentence that is not in quotes with a capital, and ends the last with a full stop.
 * @param {string} text
 */
function asSentence(text) {
  const capitalized = text.replace(
    /^[a-z]|(?<=\. )(?:more time|or tick)/g,
    (start) => start.charAt(0).toUpperCase() + start.slice(1),
  );
  return /[.?!]$/.test(capitalized) ? capitalized : `${capitalized}.`;
}

/**
 * The view in which a message's advice can be followed, if there is one.
 * @param {string} dataset
 * @param {string} message as the server wrote it
 * @returns {{ text: string, address: string } | undefined}
 */
export function remedyOf(dataset, message) {
  if (/\/train\b/.test(message)) return { text: "Go to Training", address: href(dataset, "training") };
  if (/\/tune\b/.test(message)) return { text: "Go to Tuning", address: href(dataset, "tuning") };

  const paths = [...message.replace(QUOTED, "").matchAll(SETTING)].map(([, path = ""]) => path);
  const path = paths.find((candidate) => fieldsByPath.has(candidate));
  return path ? { text: "Open the setting", address: href(dataset, "settings", { field: path }) } : undefined;
}
