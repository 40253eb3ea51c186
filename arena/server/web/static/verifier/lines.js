// Splits a file into lines, a piece at a time, however it was re-saved.

import { concat, fromUtf8, toHex } from "./bytes.js";
import { Unreadable } from "./faults.js";

const MIB = 2 ** 20;
const MAX_FILE_BYTES = 256 * MIB;
const MAX_LINE_BYTES = 32 * MIB;
const [LF, CR] = [0x0a, 0x0d];

/** Yields each line of a Blob that is not blank: its `number`, `text`, and the `offset` reached. */
export async function* linesOf(file) {
  if (file.size > MAX_FILE_BYTES) {
    throw new Unreadable(`it is larger than the limit of ${MAX_FILE_BYTES / MIB} MiB`);
  }
  for await (const { number, bytes, offset } of rawLinesOf(file)) {
    yield { number, text: decode(bytes, number), offset };
  }
}

/** The same, of a file of any size, with each line's `bytes` in place of its text. */
export async function* rawLinesOf(file) {
  let [number, parts, size] = [1, [], 0];
  for (let offset = 0; offset < file.size; offset += MIB) {
    const piece = new Uint8Array(await file.slice(offset, offset + MIB).arrayBuffer());
    let start = offset === 0 && toHex(piece.subarray(0, 3)) === "efbbbf" ? 3 : 0;
    while (start < piece.length) {
      const end = piece.indexOf(LF, start) + 1 || piece.length;
      parts.push(piece.subarray(start, end));
      size += end - start;
      start = end;
      if (size > MAX_LINE_BYTES) {
        throw new Unreadable(`line ${number} is over the limit of ${MAX_LINE_BYTES / MIB} MiB`);
      }
      if (piece[end - 1] !== LF && offset + end < file.size) break;
      if (!parts.every((part) => part.every(isSpace))) {
        yield { number, bytes: concat(parts), offset: offset + end };
      }
      [number, parts, size] = [number + 1, [], 0];
    }
  }
}

const isSpace = (byte) => byte === 0x20 || (byte >= 0x09 && byte <= CR);

function decode(line, number) {
  const last = line.findLastIndex((byte) => byte !== CR && byte !== LF);
  const text = fromUtf8(line.subarray(0, last + 1));
  if (text === null) throw new Unreadable(`line ${number} is not text in UTF-8`);
  return text;
}
