// Witnesses' signatures on checkpoints, and the proofs that carry them (C2SP tlog-cosignature and
// tlog-proof).

import { fromBase64, toHex, toUtf8 } from "./bytes.js";
import { Violation, demand } from "./faults.js";
import { verifyBytes } from "./keys.js";
import { readCheckpoint } from "./log.js";

export const PROOF_HEADER = "c2sp.org/tlog-proof@v1";

const MAX_PROOFS = 64;
const START_OF_YEAR_9999 = 253_370_764_800;
const PROOF = /^(?:extra (\S+)\n)?index (0|[1-9][0-9]{0,14})\n((?:\S{44}\n){0,63})\n(.+)$/s;

function readProof(text) {
  const [, extra, index, hashes, note] = PROOF.exec(`${text.trimEnd()}\n`) ?? [];
  demand(note, "a proof must have an index, a path, a blank line and a checkpoint");
  const [leaf, path] = [extra && fromBase64(extra), (hashes.match(/\S+/g) ?? []).map(fromBase64)];
  demand(leaf !== null && path.every(Boolean), "a proof holds bad base64");
  return { leaf, index: Number(index), path: path.map(toHex), checkpoint: readCheckpoint(note) };
}

/** The proofs in a .cosignatures file. Nothing is verified. Throws Violation. */
export function readProofs(text) {
  const [before, ...written] = text.replaceAll("\r\n", "\n").trim().split(`${PROOF_HEADER}\n`);
  demand(!before && written.length, `it does not begin with the line ${PROOF_HEADER}`);
  demand(written.length <= MAX_PROOFS, `it holds more than ${MAX_PROOFS} proofs`);
  return written.map(readProof);
}

/** The notes that are checkpoints, read. */
export const checkpointsIn = (notes) =>
  notes.flatMap((note) => {
    try {
      return [readCheckpoint(note)];
    } catch (error) {
      if (error instanceof Violation) return [];
      throw error;
    }
  });

/** Each `witness` that signed, with its `timestamp`. None counts if one of them fails. */
async function cosignaturesIn({ text, signatures }, witnesses) {
  const found = [];
  for (const { name, id, signature } of signatures) {
    const witness = witnesses.find((each) => each.name === name && each.id === id);
    if (!witness) continue;
    const timestamp = Number(`0x${toHex(signature.subarray(0, 8))}`);
    const message = toUtf8(`cosignature/v1\ntime ${timestamp}\n${text}`);
    const isATime = timestamp > 0 && timestamp < START_OF_YEAR_9999;
    if (!isATime || !(await verifyBytes(witness.publicKey, signature.subarray(8), message))) {
      return [];
    }
    found.push({ witness, timestamp });
  }
  return found;
}

/** A Map from each witness that cosigned to its earliest or newest time, in that order. */
export async function cosignedBy({ witnesses }, checkpoints, newestFirst = false) {
  const found = await Promise.all(checkpoints.map((each) => cosignaturesIn(each, witnesses)));
  const sorted = found.flat().sort((a, b) => (a.timestamp - b.timestamp) * (newestFirst ? -1 : 1));
  const times = new Map();
  for (const { witness, timestamp } of sorted) {
    if (!times.has(witness)) times.set(witness, timestamp);
  }
  return times;
}
