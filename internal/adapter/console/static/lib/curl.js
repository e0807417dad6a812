import { urlOf } from "./api.js";
import { currentKey } from "./key.js";

/** Quotes a word for a POSIX shell. @param {string} word */
const quote = (word) => (/^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** The command that makes a call. It names the key's variable, and never holds the key. @param {import("./api.js").Call} call */
export function curl(call) {
  const words = ["curl"];
  if (call.method && !(call.method === "POST" && (call.json || call.file))) words.push("-X", call.method);
  if (currentKey()) words.push("-H", '"Authorization: Bearer $COVISIT_KEY"');
  for (const [name, value] of Object.entries(call.headers ?? {})) words.push("-H", quote(`${name}: ${value}`));
  words.push(quote(urlOf(call)));
  if (call.json) words.push("-d", quote(JSON.stringify(call.json)));
  if (call.file) words.push("--data-binary", quote(`@./${call.file.name}`));
  return words.join(" ");
}
