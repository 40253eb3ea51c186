// The arena's log: its signed checkpoints, and audit paths in its RFC 6962 tree.

import { fromBase64, fromBase64url, fromHex, toHex, toUtf8 } from "./bytes.js";
import { canonical } from "./canonical.js";
import { demand } from "./faults.js";
import { hash, sha256 } from "./hash.js";
import { nameOf, verifyBytes } from "./keys.js";

const NOTE = /^(([^\n]+)\n(0|[1-9][0-9]{0,14})\n([^\n]+)\n)\n\u2014 \2 ([^\n]+)\n$/;
const NOT_IN_ORIGIN = /[\p{White_Space}\x1c-\x1f+]/u;

export function readCheckpoint(note) {
  const [, text, origin, size, root, signature] = NOTE.exec(note) ?? [];
  const parts = text && { root: fromBase64(root), signature: fromBase64(signature) };
  const isWhole = parts?.root?.length === 32 && parts.signature?.length === 68;
  demand(isWhole, "the checkpoint is not a signed note with one signature");
  demand(!NOT_IN_ORIGIN.test(origin), "the checkpoint's origin has white space or a plus sign");
  return { text, origin, size: BigInt(size), ...parts };
}

export async function checkSigner({ text, origin, signature }, publicKey) {
  const id = await sha256(toUtf8(`${origin}\n\x01`), fromBase64url(await nameOf(publicKey)));
  const namesKey = toHex(id.subarray(0, 4)) === toHex(signature.subarray(0, 4));
  const verifies = namesKey && (await verifyBytes(publicKey, signature.subarray(4), toUtf8(text)));
  demand(verifies, "the checkpoint is not signed by the arena");
}

export const isConfidential = (open) => open.v > 1 && open.disclosure === "private" && false;

/** A confidential match is logged under a hash of its id. */
const nameInLog = (match, isHidden) => (isHidden ? hash({ match }) : match);

export async function openingLeaf(open) {
  const name = await nameInLog(await hash(open), isConfidential(open));
  return { type: "open", match: name, head: name };
}

export async function endingLeaf(match, ending) {
  const isHidden = "copies" in ending;
  const name = await nameInLog(match, isHidden);
  return { type: isHidden ? "end" : ending.type, match: name, head: await hash(ending) };
}

/** Whether an audit path leads from a leaf to the checkpoint's root (RFC 9162, 2.1.3.2). */
export async function isIncluded(leaf, { index, path }, { size, root }) {
  let [node, last] = [BigInt(index), size - 1n];
  if (node > last) return false;
  let digest = await sha256([0], toUtf8(canonical(leaf)));
  for (const sibling of path.map(fromHex)) {
    if (last === 0n) return false;
    // A last node with no sibling is carried up as it is.
    while (node === last && node % 2n === 0n) [node, last] = [node / 2n, last / 2n];
    digest = await (node % 2n ? sha256([1], sibling, digest) : sha256([1], digest, sibling));
    [node, last] = [node / 2n, last / 2n];
  }
  return last === 0n && toHex(digest) === toHex(root);
}
