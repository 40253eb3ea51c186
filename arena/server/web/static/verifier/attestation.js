// Checks an auditor's signed verdict on the whole match that a file is part of.

import { fromBase64url, fromUtf8 } from "./bytes.js";
import { Violation } from "./faults.js";
import { signatureFault } from "./jws.js";
import { fingerprint, importKey } from "./keys.js";
import { misfit } from "./schema.js";
import { ATTESTATION } from "./shapes.js";

const check = (verdict, detail) => ({ name: "attestation", verdict, detail });

function claimIn(jws) {
  try {
    const claim = JSON.parse(fromUtf8(fromBase64url(jws.split(".")[1])));
    return misfit(claim, ATTESTATION, "attestation") ? null : claim;
  } catch {
    return null;
  }
}

/** The attestations in a file's text, with their signatures unchecked. Throws Violation. */
export function readAttestations(text) {
  const found = text.trim().split(/\s+/).map((jws) => ({ jws, claim: claimIn(jws) }));
  if (found.every(({ claim }) => claim)) return found;
  throw new Violation("it is not an attestation, as arena attest writes");
}

/** The check `attestation`, for a file in which no check failed. `auditor` names a trusted key. */
export async function checkAttestations({ match, head, order }, attestations, auditor) {
  const unused = (cause) => check("not_checkable", `the attestation is not used: ${cause}`);
  if (!auditor) return unused("no auditor's key is given");
  if (auditor === order.open.arena) return unused("the auditor's key is the arena's own");
  const [key, claims] = [await importKey(auditor), []];
  for (const { jws, claim } of attestations) {
    const isDue = claim.match === match && claim.key === auditor;
    if (isDue && !(await signatureFault(jws, key, "arena-attestation", claim))) claims.push(claim);
  }
  if (!claims.length) return unused("it is of another match, or the auditor did not sign it");
  const who = `auditor ${await fingerprint(auditor)}`;
  if (claims.some((claim) => claim.head !== head)) {
    return check("violated", `${who} says that the arena signed another ending of this match`);
  }
  if (claims.some((claim) => claim.status !== "valid")) {
    return check("violated", `${who} checked the whole transcript, and found it invalid`);
  }
  return check("holds", `${who} found the whole transcript valid. That the rules give its result rests on the auditor`);
}
