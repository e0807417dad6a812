// Writes calls as curl commands.
import { methodOf, urlOf } from "./api.js";
import { currentKey } from "./key.js";

/** @import { Call } from "./api.js" */

/**
 * Quotes a word for a POSIX shell, unless it needs no quotes.
 * @param {string} word
 */
function quote(word) {
  if (/^[\w@%+:,./-]+$/.test(word)) return word;
  return `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * The command that makes a call. It names the key's variable, and never holds the key.
 * @param {Call} call
 */
export function curl(call) {
  const words = ["curl"];

  const method = methodOf(call);
  const curlImpliesMethod = method === "GET" || (method === "POST" && (call.json || call.file));
  if (!curlImpliesMethod) words.push("-X", method);

  if (currentKey()) words.push("-H", '"Authorization: Bearer $COVISIT_KEY"');
  for (const [name, value] of Object.entries(call.headers ?? {})) {
    words.push("-H", quote(`${name}: ${value}`));
  }

  words.push(quote(urlOf(call)));
  if (call.json) words.push("-d", quote(JSON.stringify(call.json)));
  if (call.file) words.push(...fileArguments(call.file, call.formPartType));

  return words.join(" ");
}

/**
 * @param {File} file
 * @param {string | undefined} formPartType
 */
function fileArguments({ name }, formPartType) {
  if (!formPartType) return ["--data-binary", quote(`@./${name}`)];

  // Outside curl's own quotes, a comma or a semicolon would end the file's name.
  const escapedName = name.replace(/["\\]/g, "\\$&");
  return ["-F", quote(`file=@"./${escapedName}";type=${formPartType}`)];
}
