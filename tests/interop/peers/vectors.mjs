// Holds a JavaScript implementation to the published vectors: MODULE VECTORS_FOLDER.
import assert from "node:assert/strict";
import { createPrivateKey, createPublicKey } from "node:crypto";
import { readFileSync } from "node:fs";

const [module, folder] = process.argv.slice(2);
const { canonical, hash, parseCanonical, signJws, strongKey, verifyJws, verifyOpening } =
  await import(module);
const read = (name) => JSON.parse(readFileSync(`${folder}/${name}.json`));
const [encoding, envelopes] = [read("encoding"), read("envelopes")];

for (const vector of encoding.canonical) {
  assert.deepEqual([canonical(vector.value), hash(vector.value)], [vector.text, vector.hash]);
}
for (const text of encoding.not_canonical) assert.throws(() => parseCanonical(text));
for (const key of encoding.weak_keys) assert.throws(() => strongKey(key), /weak/);

const { public_key: x, opening, seen, move } = envelopes;
const d = Buffer.from(envelopes.secret_key, "hex").toString("base64url");
const privateKey = createPrivateKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x, d } });
const { match, seat, turn } = opening;
const payload = { v: 1, match, seat, turn, seen, body: hash(opening) };
assert.equal(signJws("arena-move", payload, privateKey), move.jws);
assert.deepEqual(verifyJws("arena-move", move.jws, strongKey(x), { match }), payload);
assert.throws(() => verifyJws("arena-close", move.jws, strongKey(x), {}), /no arena-close/);
assert.throws(() => verifyJws("arena-move", move.jws, strongKey(x), { turn: 9 }), /wrong turn/);

const lines = readFileSync(`${folder}/transcripts/auction.jsonl`, "utf8").trim().split("\n");
const [{ event }, { proof }] = [lines[0], lines.at(-1)].map(parseCanonical);
const arenaKey = createPublicKey(readFileSync(`${folder}/transcripts/arena.pub`));
const listing = { match_id: hash(event), open: canonical(event), checkpoint: proof.checkpoint };
assert.deepEqual(verifyOpening({ ...listing, inclusion: proof.open }, arenaKey), event);
assert.throws(() => verifyOpening({ ...listing, inclusion: proof.end }, arenaKey), /log/);
