// Takes the start of a file, which stands in for the whole in dry runs and previews.

const SAMPLE_BYTES = 256 * 1024;

/** A file in a binary format cannot be cut here. Up to this size, the whole of it is the sample. */
const MAX_UNCUT_BYTES = 2 * 1024 * 1024;

const LINE_FEED = 0x0a;
const CARRIAGE_RETURN = 0x0d;
const SPACE = 0x20;

// The bytes with which files of each format start.
const GZIP = [0x1f, 0x8b];
const XLSX = [0x50, 0x4b, 0x03, 0x04];
const PARQUET = [0x50, 0x41, 0x52, 0x31];
const ZSTD = [0x28, 0xb5, 0x2f, 0xfd];
const UTF_16LE = [0xff, 0xfe];
const UTF_16BE = [0xfe, 0xff];

/**
 * @typedef {object} Sample
 * @property {File} [file] what to send in a dry run; absent for a large file that cannot be cut
 * @property {boolean} isWhole whether that is the whole file
 * @property {Uint8Array} [head] the first bytes, decompressed; absent unless they are text
 */

/**
 * @param {File} file
 * @returns {Promise<Sample>}
 */
export async function sampleOf(file) {
  const head = await readHead(file);
  if (!head || isBinary(head)) return file.size <= MAX_UNCUT_BYTES ? { file, isWhole: true } : { isWhole: false };
  if (head.length <= SAMPLE_BYTES) return { file, isWhole: true, head };

  return { file: new File(cutAfterRecord(head), file.name), isWhole: false, head };
}

/**
 * @param {Uint8Array} bytes
 * @param {number[]} prefix
 */
function startsWith(bytes, prefix) {
  return prefix.every((byte, i) => bytes[i] === byte);
}

/** @param {Uint8Array} bytes */
function isBinary(bytes) {
  return [XLSX, PARQUET, ZSTD].some((prefix) => startsWith(bytes, prefix));
}

/**
 * Reads one byte more than a sample, which tells the caller whether the file goes on.
 * @param {Blob} blob
 */
async function firstBytes(blob) {
  return new Uint8Array(await blob.slice(0, SAMPLE_BYTES + 1).arrayBuffer());
}

/**
 * Reads the first bytes of a file, decompressing gzip. It returns undefined if that fails.
 * @param {File} file
 */
async function readHead(file) {
  const head = await firstBytes(file);
  if (!startsWith(head, GZIP)) return head;

  const reader = file.stream().pipeThrough(new DecompressionStream("gzip")).getReader();
  const chunks = [];
  let size = 0;
  try {
    while (size <= SAMPLE_BYTES) {
      const { value } = await reader.read();
      if (!value) break;

      chunks.push(value);
      size += value.length;
    }
    await reader.cancel();
  } catch {
    // The server, unlike a browser, reads concatenated streams, and it can say what is wrong with a broken one.
    return undefined;
  }

  return firstBytes(new Blob(chunks));
}

/**
 * Cuts the start of a file so that it ends after a whole record.
 * @param {Uint8Array<ArrayBuffer>} head
 * @returns {BlobPart[]}
 */
function cutAfterRecord(head) {
  const isJSONArray = /^\s*\[\s*\{/.test(decode(head.subarray(0, 100)));
  if (isJSONArray) return [head.subarray(0, endOfLastObject(head)), "]"];

  for (const boundary of [LINE_FEED, CARRIAGE_RETURN, SPACE]) {
    const end = head.lastIndexOf(boundary, SAMPLE_BYTES - 1) + 1;
    if (end === 0) continue;

    // In little-endian UTF-16, a zero byte follows and completes the character.
    const isHalfOfUTF16 = head[end] === 0 && end % 2 === 1;
    return [head.subarray(0, isHalfOfUTF16 ? end + 1 : end)];
  }

  // The text has no breaks, so it is cut before its last UTF-8 character. Bytes of the form 10xxxxxx continue one.
  const startOfLastCharacter = head.findLastIndex((byte) => (byte & 0b1100_0000) !== 0b1000_0000);
  return [head.subarray(0, startOfLastCharacter)];
}

/**
 * The offset just after the last whole object.
 * @param {Uint8Array} bytes the start of a JSON array of objects
 */
function endOfLastObject(bytes) {
  let end = 0;
  let depth = 0;
  let inString = false;

  for (let i = 0; i < bytes.length; i++) {
    const char = String.fromCharCode(bytes[i] ?? 0);
    if (char === "\\") {
      i++; // The next character is escaped.
    } else if (char === '"') {
      inString = !inString;
    } else if (char === "{" && !inString) {
      depth++;
    } else if (char === "}" && !inString) {
      depth--;
      if (depth === 0) end = i + 1;
    }
  }

  return end;
}

/**
 * Decodes text. A UTF-16 byte order mark overrides the encoding, which by default is UTF-8.
 * @param {Uint8Array} bytes
 * @param {string} [encoding]
 */
export function decode(bytes, encoding) {
  let label = encoding || "utf-8";
  if (startsWith(bytes, UTF_16LE)) label = "utf-16le";
  if (startsWith(bytes, UTF_16BE)) label = "utf-16be";

  try {
    return new TextDecoder(label).decode(bytes);
  } catch {
    return new TextDecoder().decode(bytes); // The dry run tells the user that the encoding is unknown.
  }
}
