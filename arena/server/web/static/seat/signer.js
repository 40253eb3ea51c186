// The browser's side of a signed seat (protocol_specs/play.md). It signs moves and checks receipts.

import { fromBase64url, fromUtf8 } from "../verifier/bytes.js";
import { canonical } from "../verifier/canonical.js";
import { hash, hashText, newSalt } from "../verifier/hash.js";
import { encodePart, sign, signatureFault } from "../verifier/jws.js";
import { importKey, nameOf, newKeyPair } from "../verifier/keys.js";
import { checkSigner, isConfidential, isIncluded, openingLeaf, readCheckpoint } from "../verifier/log.js";
import { keep, recall } from "./storage.js";

const VERSION = 1;

function expect(condition, otherwise) {
  if (!condition) throw new Error(`the arena misbehaved, so nothing more is signed: ${otherwise}`);
}

const claimOf = (jws) => JSON.parse(fromUtf8(fromBase64url(jws.split(".")[1])));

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

/** Signs for one seat. Each method that signs returns the call's arguments, and the `body` that its receipt must name. */
export class Signer {
  #keys;
  #match;
  #opened;
  #arena;

  /** A study logs a match when it ends, so it has no checkpoint to show yet. */
  static async of(keys, match, isLogged) {
    const signer = new Signer();
    expect((await hashText(match.open)) === match.match_id, "the match's id is not the hash of its rules");
    [signer.#keys, signer.#match, signer.#opened] = [keys, match.match_id, JSON.parse(match.open)];
    signer.#arena = await importKey(signer.#opened.arena);
    if (isLogged) await signer.#checkLogged(match);
    return signer;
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

  /** Of the seat's own `values`, if it has any, only a salted hash is sent. */
  async join(name, { values, isGuarded }) {
    const nonce = { match: this.#match, salt: newSalt() };
    const [body, key] = [await hash(nonce), await nameOf(this.#keys.publicKey)];
    const committed = values === undefined ? undefined : { match: this.#match, salt: newSalt(), values };
    const own = committed && { values_hash: await hash(committed) };
    // Version 1 has no place for the claim.
    const claim = isGuarded && this.#opened.v > 1 && { guard: true };
    const signed_join = await this.#sign("arena-join", { name, key, body, ...own, ...claim });
    return { nonce, committed, body, args: { signed_join, ...own } };
  }

  /** Opens a nonce or a held move, but only for a close that lists it. */
  async reveal(seat, turn, opening, close) {
    const [claim, body] = [await this.#fromArena(close, "arena-close"), await hash(opening)];
    const isListed = claim.commitments.some((each) => each.seat === seat && each.body === body);
    expect(claim.turn === turn && isListed, `it closed turn ${turn} without this seat's commitment`);
    const jws = await this.#sign("arena-reveal", { seat, turn, close: await hashText(close) });
    return { body, args: { envelope: { jws, opening: encodePart(opening) } } };
  }

  /** `notes` stay here as an attachment. A sealed move's opening is `held` if `holdsBack`. */
  async move(seat, { turn, signed_view, seen }, action, { notes, holdsBack }) {
    const { view, sealed } = JSON.parse(signed_view);
    const place = { match: this.#match, seat, turn };
    const { named, attachments } = await this.#attach(place, notes);
    const opening = { ...place, salt: newSalt(), view: await hashText(signed_view), action };
    if (action.type === "accept" && view.standing_offer) opening.accepts = view.standing_offer;
    if (named.length) opening.attachments = named;
    const [body, isHeld] = [await hash(opening), holdsBack && sealed];
    const jws = await this.#sign("arena-move", { seat, turn, seen, body, ...(isHeld && { held: true }) });
    const envelope = isHeld ? { jws } : { jws, opening: encodePart(opening) };
    return { body, attachments, held: isHeld ? opening : undefined, args: { envelope } };
  }

  /** In a private match a move always names one attachment, an index, so that it shows nothing. */
  async #attach(place, notes) {
    const attachment = (kind, content) => ({ ...place, salt: newSalt(), kind, content });
    const attachments = notes ? [attachment("notes", notes)] : [];
    const named = await Promise.all(attachments.map(hash));
    if (!isConfidential(this.#opened)) return { named, attachments };
    const index = attachment("index", { repairs: [], attachments: named });
    return { named: [await hash(index)], attachments: [...attachments, index] };
  }

  async checkReceipt(receipt, seat, turn, body) {
    const claim = await this.#fromArena(receipt, "arena-receipt");
    expect(claim.seat === seat && claim.turn === turn && claim.move === body, "a receipt is for another move");
  }
}

export const expectOneClose = (earlier, close) => expect([undefined, close].includes(earlier), "it closed one turn twice");

export const expectSealed = ({ signed_view }) =>
  expect(JSON.parse(signed_view).sealed, "it asks to see a sealed move before the others are in");

export const expectNewTurn = (moves, turn) =>
  expect(!moves.some((move) => move.turn >= turn), `it asks again for turn ${turn}, which it recorded`);
