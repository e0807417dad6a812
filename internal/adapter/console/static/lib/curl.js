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
  if (call.file) words.push("--data-binary", quote(`@./${call.file.name}`));

  return words.join(" ");
}
