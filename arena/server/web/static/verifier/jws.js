// Compact JWS over canonical JSON, with the protocol's fixed headers.

import { fromBase64url, toBase64url, toUtf8 } from "./bytes.js";
import { canonical } from "./canonical.js";
import { signBytes, verifyBytes } from "./keys.js";

const ALGORITHMS = ["EdDSA", "Ed25519"];

/** A value's canonical bytes in base64url: a part of a JWS, or the `opening` of an envelope. */
export const encodePart = (value) => toBase64url(toUtf8(canonical(value)));

export async function sign(privateKey, typ, payload) {
  const message = `${encodePart({ alg: ALGORITHMS[0], typ })}.${encodePart(payload)}`;
  return `${message}.${toBase64url(await signBytes(privateKey, toUtf8(message)))}`;
}

/** Why `jws` is not this key's signature of exactly this payload, or null if it is. */
export async function signatureFault(jws, publicKey, typ, payload) {
  const parts = jws.split(".", 4);
  if (parts.length !== 3) return "it is not a compact JWS";
  const [header, body, signature] = parts;
  if (!ALGORITHMS.some((alg) => header === encodePart({ alg, typ }))) {
    return `its header is not that of an ${typ}`;
  }
  if (body !== encodePart(payload)) return "it signs something else than is recorded";
  const bytes = fromBase64url(signature);
  const verifies = bytes && (await verifyBytes(publicKey, bytes, toUtf8(`${header}.${body}`)));
  return verifies ? null : "its signature does not verify";
}
