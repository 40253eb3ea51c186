// Ed25519 on WebCrypto. A public key is named by its 32 bytes in base64url, as in a transcript.

import { fromBase64, fromBase64url, toBase64url, toHex } from "./bytes.js";
import { sha256 } from "./hash.js";

const ED25519 = { name: "Ed25519" };
const P = 2n ** 255n - 19n;
const ORDER = 2n ** 252n + 27742317777372353535851937790883648493n;
const SPKI_PREFIX = "302a300506032b6570032100";
const PEM = /-----BEGIN PUBLIC KEY-----([^-]*)-----END PUBLIC KEY-----/g;

export class BadKey extends Error {}

const littleEndian = (bytes) => BigInt(`0x${toHex(bytes.toReversed())}`);

/** Under a key of small order, one signature verifies for any message. */
function isWeak(bytes) {
  const y = BigInt.asUintN(255, littleEndian(bytes));
  // d y^4 + 2 y^2 - 1, times 121666 so that d needs no inverse.
  const orderEight = -121665n * y ** 4n + 121666n * (2n * y ** 2n - 1n);
  return y >= P || (y * (y ** 2n - 1n) * orderEight) % P === 0n;
}

function keyBytes(name) {
  const bytes = fromBase64url(name);
  if (bytes?.length !== 32) throw new BadKey("it is not 32 bytes in base64url");
  if (isWeak(bytes)) throw new BadKey("it is a weak key, for which anyone can sign");
  return bytes;
}

/** The CryptoKey with this name. Throws BadKey. */
export async function importKey(name) {
  try {
    return await crypto.subtle.importKey("raw", keyBytes(name), ED25519, true, ["verify"]);
  } catch (error) {
    throw error.name === "DataError" ? new BadKey("it is no point of the curve") : error;
  }
}

/** A short name for people, as the `arena` command prints it. Checks compare whole keys. */
export const fingerprint = async (name) => toHex(await sha256(keyBytes(name))).slice(0, 16);

export const nameOf = async (publicKey) =>
  toBase64url(new Uint8Array(await crypto.subtle.exportKey("raw", publicKey)));

/** A pair whose private half can sign and be kept in IndexedDB, but cannot be read. */
export const newKeyPair = () => crypto.subtle.generateKey(ED25519, false, ["sign", "verify"]);

/** The name of the key in a PEM file, or of one pasted in base64url. Throws BadKey. */
export function readKey(text) {
  if (text.includes("PRIVATE KEY")) throw new BadKey("it is a private key, which is never needed");
  const blocks = [...text.matchAll(PEM)];
  if (blocks.length > 1) throw new BadKey("it holds more than one key");
  const name = blocks.length ? nameInPem(blocks[0][1]) : text.trim();
  if (!/^[A-Za-z0-9_-]{43}$/.test(name)) {
    throw new BadKey("it is neither a PEM public key nor 43 characters of base64url");
  }
  keyBytes(name);
  return name;
}

function nameInPem(body) {
  const der = fromBase64(body.replace(/\s/g, ""));
  if (der?.length !== 44 || toHex(der.subarray(0, 12)) !== SPKI_PREFIX) {
    throw new BadKey("it is not an Ed25519 public key");
  }
  return toBase64url(der.subarray(12));
}

export const signBytes = async (privateKey, message) =>
  new Uint8Array(await crypto.subtle.sign(ED25519, privateKey, message));

export async function verifyBytes(publicKey, signature, message) {
  // Browsers differ in what they let pass, so a second spelling of S is refused here.
  if (signature.length !== 64 || littleEndian(signature.subarray(32)) >= ORDER) return false;
  return crypto.subtle.verify(ED25519, publicKey, signature, message);
}
