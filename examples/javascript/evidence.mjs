// Canonical JSON, signatures and log proofs, as protocol_specs/ defines them.
import assert from "node:assert/strict";
import { createHash, createPublicKey, randomBytes, sign, verify } from "node:crypto";

export function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (value !== null && typeof value === "object") {
    // Written out, because an object would put keys such as "9" before "10" again.
    const names = Object.keys(value).sort();
    return `{${names.map((name) => `${canonical(name)}:${canonical(value[name])}`).join(",")}}`;
  }
  if (typeof value === "number") assert(Number.isSafeInteger(value), `Write ${value} as a string.`);
  if (typeof value === "string") assert(value.isWellFormed(), "A string has a lone surrogate.");
  return JSON.stringify(value);
}

export function parseCanonical(text) {
  const value = JSON.parse(text);
  assert(canonical(value) === text, "The JSON is not canonical.");
  return value;
}

const concat = (...pieces) => Buffer.concat(pieces.map((piece) => Buffer.from(piece)));
const sha256 = (...pieces) => createHash("sha256").update(concat(...pieces)).digest();
export const hashText = (text) => sha256(text).toString("hex");
export const hash = (value) => hashText(canonical(value));
export const encode = (value) => Buffer.from(canonical(value)).toString("base64url");
export const freshSalt = () => randomBytes(16).toString("hex");
export const rawKey = (publicKey) => publicKey.export({ format: "jwk" }).x;

function decode(text, encoding) {
  const bytes = Buffer.from(text, encoding);
  assert(bytes.toString(encoding) === text, `The ${encoding} is not canonical.`);
  return bytes;
}

/** Refuses keys of small order, for which one signature fits every message. */
export function strongKey(raw) {
  const p = 2n ** 255n - 19n;
  const y = BigInt(`0x${decode(raw, "base64url").reverse().toString("hex")}`) % 2n ** 255n;
  // The spec's polynomial times 121666, which clears the denominator of d.
  const product = y * (y ** 2n - 1n) * (121666n * (2n * y ** 2n - 1n) - 121665n * y ** 4n);
  assert(y < p && product % p !== 0n, "The key is weak.");
  return createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x: raw } });
}

export function signJws(typ, payload, privateKey) {
  const signed = `${encode({ alg: "EdDSA", typ })}.${encode(payload)}`;
  return `${signed}.${sign(null, Buffer.from(signed), privateKey).toString("base64url")}`;
}

/** Gives the payload, once it is known to be signed and to hold the `expected` fields. */
export function verifyJws(typ, jws, publicKey, expected) {
  const [header, body, signature, ...extra] = jws.split(".");
  const headers = ["EdDSA", "Ed25519"].map((alg) => encode({ alg, typ }));
  assert(headers.includes(header) && extra.length === 0, `This is no ${typ}.`);
  assert(
    verify(null, Buffer.from(`${header}.${body}`), publicKey, decode(signature, "base64url")),
    `The ${typ} has a wrong signature.`,
  );
  const payload = parseCanonical(decode(body, "base64url").toString());
  for (const [name, value] of Object.entries(expected)) {
    assert(payload[name] === value, `The ${typ} has the wrong ${name}.`);
  }
  return payload;
}

/** The root that an audit path leads to, by RFC 6962. */
function rootOf(leaf, index, size, path) {
  if (size === 1) {
    assert(index === 0 && path.length === 0, "The audit path does not fit the log.");
    return sha256([0], leaf);
  }
  assert(path.length > 0, "The audit path does not fit the log.");
  let left = 1;
  while (left * 2 < size) left *= 2;
  const [sibling, below] = [Buffer.from(path.at(-1), "hex"), path.slice(0, -1)];
  return index < left
    ? sha256([1], rootOf(leaf, index, left, below), sibling)
    : sha256([1], sibling, rootOf(leaf, index - left, size - left, below));
}

export const isConfidential = (opening) => opening.v > 1 && opening.disclosure === "private";

/** Checks that `get_match` gave the match's own opening, logged under `arenaKey`. */
export function verifyOpening({ match_id: match, open, checkpoint, inclusion }, arenaKey) {
  assert(hashText(open) === match, "The opening is not that of this match.");
  const opening = parseCanonical(open);
  assert(opening.arena === rawKey(arenaKey), "The match belongs to another arena's key.");

  const note = /^((.+)\n([1-9]\d*)\n(.+)\n)\n((?:— \S+ \S+\n)+)$/.exec(checkpoint);
  assert(note?.[2] === opening.log, "The checkpoint is not of this log.");
  const [, signed, origin, size, root, lines] = note;
  const keyId = sha256(origin, "\n", [1], decode(opening.arena, "base64url")).subarray(0, 4);
  // Others, such as witnesses, may have signed it too.
  const signatures = lines.trimEnd().split("\n").map((line) => line.split(" "))
    .filter(([, name]) => name === origin)
    .map(([, , encoded]) => decode(encoded, "base64"))
    .filter((signature) => keyId.equals(signature.subarray(0, 4)));
  const holds = (signature) => verify(null, Buffer.from(signed), arenaKey, signature.subarray(4));
  assert(signatures.length > 0 && signatures.every(holds), "The checkpoint has a wrong signature.");
  // The log is open to all, so a private match is named there by a hash of its id.
  const name = isConfidential(opening) ? hash({ match }) : match;
  const leaf = canonical({ type: "open", match: name, head: name });
  const reached = rootOf(leaf, inclusion.index, Number(size), inclusion.path);
  assert(reached.equals(decode(root, "base64")), "The match is not in the log.");
  return opening;
}
