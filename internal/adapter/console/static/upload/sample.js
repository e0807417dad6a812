// The start of a file, which stands in for the whole in dry runs and previews.

const SAMPLE_BYTES = 256 * 1024;
/** A workbook, Parquet or zstd cannot be cut here. Up to this size it is tried whole. */
const UNCUT_BYTES = 2 * 1024 * 1024;
const NEWLINE = 10;

/**
 * @typedef {object} Sample
 * @property {File} [file] what to send in a dry run; absent for a large file that cannot be cut
 * @property {boolean} whole
 * @property {Uint8Array} [head] the first bytes, unpacked; absent unless they are text
 */

/** @param {Uint8Array} bytes @param {number[]} magic */
const startsWith = (bytes, magic) => magic.every((byte, i) => bytes[i] === byte);

/** @param {Uint8Array} bytes */
const isBinary = (bytes) =>
  [
    [0x50, 0x4b, 3, 4], // xlsx
    [0x50, 0x41, 0x52, 0x31], // Parquet
    [0x28, 0xb5, 0x2f, 0xfd], // zstd
  ].some((magic) => startsWith(bytes, magic));

/** Reads a byte more than a sample, if there is one. @param {File} file */
async function readHead(file) {
  const head = new Uint8Array(await file.slice(0, SAMPLE_BYTES + 1).arrayBuffer());
  if (!startsWith(head, [0x1f, 0x8b])) return head;
  const reader = file.stream().pipeThrough(new DecompressionStream("gzip")).getReader();
  const chunks = [];
  try {
    for (let size = 0; size <= SAMPLE_BYTES; ) {
      const { value } = await reader.read();
      if (!value) break;
      chunks.push(value);
      size += value.length;
    }
    await reader.cancel();
  } catch {
    return undefined; // The server also reads joined streams, and can say what is wrong with a broken one.
  }
  return new Uint8Array(await new Blob(chunks).slice(0, SAMPLE_BYTES + 1).arrayBuffer());
}

/** @param {File} file @returns {Promise<Sample>} */
export async function sampleOf(file) {
  const head = await readHead(file);
  if (!head || isBinary(head)) return file.size <= UNCUT_BYTES ? { file, whole: true } : { whole: false };
  if (head.length <= SAMPLE_BYTES) return { file, whole: true, head };
  return { file: new File(cut(head), file.name), whole: false, head };
}

/** Ends a file's start after a whole record. @param {Uint8Array<ArrayBuffer>} head @returns {BlobPart[]} */
function cut(head) {
  if (/^\s*\[\s*\{/.test(decode(head.subarray(0, 100)))) return [head.subarray(0, endOfLastObject(head)), "]"];
  const end = [NEWLINE, 13, 32].map((byte) => head.lastIndexOf(byte, SAMPLE_BYTES - 1) + 1).find(Boolean);
  // In little-endian UTF-16, a zero completes the line end.
  if (end) return [head.subarray(0, head[end] === 0 && end % 2 ? end + 1 : end)];
  const inCharacter = head.findLastIndex((byte) => (byte & 0xc0) !== 0x80);
  return [head.subarray(0, inCharacter)];
}

/** @param {Uint8Array} array the start of a JSON array of objects */
function endOfLastObject(array) {
  let [depth, end, quoted] = [0, 0, false];
  for (let i = 0; i < array.length; i++) {
    const char = String.fromCharCode(array[i] ?? 0);
    if (char === "\\") i++;
    else if (char === '"') quoted = !quoted;
    else if (!quoted && char === "{") depth++;
    else if (!quoted && char === "}" && --depth === 0) end = i + 1;
  }
  return end;
}

/** @param {Uint8Array} bytes @param {string} [encoding] */
export function decode(bytes, encoding) {
  const marked = (startsWith(bytes, [0xff, 0xfe]) && "utf-16le") || (startsWith(bytes, [0xfe, 0xff]) && "utf-16be");
  try {
    return new TextDecoder(marked || encoding || "utf-8").decode(bytes);
  } catch {
    return new TextDecoder().decode(bytes); // The dry run says that the encoding is unknown.
  }
}
