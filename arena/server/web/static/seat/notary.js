// A seat's side of protocol_specs/play.md: it signs, and checks what the arena signs.

import { fromBase64url, fromUtf8 } from "../verifier/bytes.js";
import { canonical } from "../verifier/canonical.js";
import { hash, hashText, newSalt } from "../verifier/hash.js";
import { encodePart, sign, signatureFault } from "../verifier/jws.js";
import { importKey, nameOf, newKeyPair } from "../verifier/keys.js";
import { checkSigner, isIncluded, openingLeaf, readCheckpoint } from "../verifier/log.js";
import { keep, recall } from "./keep.js";

const VERSION = 1;

function expect(condition, otherwise) {
  if (!condition) throw new Error(`the arena misbehaved, so nothing more is signed: ${otherwise}`);
}

export const claimOf = (jws) => JSON.parse(fromUtf8(fromBase64url(jws.split(".")[1])));

/** This browser's key pair, or null where WebCrypto is missing or lacks Ed25519. */
export async function ownKeys() {
  try {
    const keys = (await recall("keys")) ?? (await newKeyPair());
    await Promise.all([nameOf(keys.publicKey), keep("keys", keys)]);
    return keys;
  } catch {
    return null;
  }
}

/** The view that a move will sign. The plain one, if it is the same, has its members in order. */
export function viewToSign({ view, signed_view }) {
  if (!signed_view) return view;
  const signed = JSON.parse(signed_view).view;
  return canonical(signed) === canonical(view) ? view : signed;
}

/** Each method that signs gives the call's arguments, and the `body` that its receipt must name. */
export class Notary {
  #keys;
  #match;
  #arena;

  /** A study logs a match when it ends, so it has no checkpoint to show yet. */
  static async of(keys, match, isLogged) {
    const notary = new Notary();
    expect((await hashText(match.open)) === match.match_id, "the match's id is not the hash of its rules");
    [notary.#keys, notary.#match] = [keys, match.match_id];
    notary.#arena = await importKey(JSON.parse(match.open).arena);
    if (isLogged) await notary.#checkLogged(match);
    return notary;
  }

  async #checkLogged({ open, checkpoint, inclusion }) {
    const note = readCheckpoint(checkpoint);
    await checkSigner(note, this.#arena);
    const leaf = await openingLeaf(JSON.parse(open));
    expect(await isIncluded(leaf, inclusion, note), "the match is not in its log");
  }

  #sign(typ, payload) {
    return sign(this.#keys.privateKey, typ, { v: VERSION, match: this.#match, ...payload });
  }

  async #fromArena(jws, typ) {
    const claim = claimOf(jws);
    const fault = await signatureFault(jws, this.#arena, typ, claim);
    expect(!fault && claim.match === this.#match, `it sent a bad ${typ}`);
    return claim;
  }

  async join(name) {
    const nonce = { match: this.#match, salt: newSalt() };
    const [body, key] = [await hash(nonce), await nameOf(this.#keys.publicKey)];
    return { nonce, body, args: { signed_join: await this.#sign("arena-join", { name, key, body }) } };
  }

  async revealNonce(seat, nonce, close) {
    const [claim, body] = [await this.#fromArena(close, "arena-close"), await hash(nonce)];
    const isListed = claim.commitments.some((each) => each.seat === seat && each.body === body);
    expect(claim.turn === 0 && isListed, "it closed the roster without this seat's nonce");
    const jws = await this.#sign("arena-reveal", { seat, turn: 0, close: await hashText(close) });
    return { body, args: { envelope: { jws, opening: encodePart(nonce) } } };
  }

  async move(seat, { turn, signed_view, seen }, action) {
    const offer = JSON.parse(signed_view).view.standing_offer;
    const opening = { match: this.#match, seat, turn, salt: newSalt(), view: await hashText(signed_view), action };
    if (action.type === "accept" && offer) opening.accepts = offer;
    const body = await hash(opening);
    const jws = await this.#sign("arena-move", { seat, turn, seen, body });
    return { body, args: { envelope: { jws, opening: encodePart(opening) } } };
  }

  async checkReceipt(receipt, seat, turn, body) {
    const claim = await this.#fromArena(receipt, "arena-receipt");
    expect(claim.seat === seat && claim.turn === turn && claim.move === body, "a receipt is for another move");
  }
}

export const expectOneClose = (earlier, close) => expect([undefined, close].includes(earlier), "it closed the roster twice");

export const expectNewTurn = (moves, turn) =>
  expect(!moves.some((move) => move.turn >= turn), `it asks again for turn ${turn}, which it recorded`);
