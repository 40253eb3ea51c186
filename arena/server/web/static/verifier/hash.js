// SHA-256 and salts, as the protocol writes them.

import { concat, toHex, toUtf8 } from "./bytes.js";
import { canonical } from "./canonical.js";

export const sha256 = async (...parts) =>
  new Uint8Array(await crypto.subtle.digest("SHA-256", concat(parts)));

/** The hash of a string's own bytes, such as a JWS or a signed view. */
export const hashText = async (text) => toHex(await sha256(toUtf8(text)));

/** The hash of a value's canonical JSON. */
export const hash = (value) => hashText(canonical(value));

export const newSalt = () => toHex(crypto.getRandomValues(new Uint8Array(16)));
