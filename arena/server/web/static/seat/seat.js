// Makes one seat's calls to the arena. Each is stored before it is sent, and is safe to send again.

import { call } from "../api.js";
import { newSalt } from "../verifier/hash.js";
import { gameOf } from "./guard.js";
import { keep, recall } from "./storage.js";
import { expectNewTurn, expectOneClose, expectSealed, Signer, ownKeys, viewToSign } from "./signer.js";
import { withoutNotes } from "./private_notes.js";
import { showOffline } from "./screens.js";

const RETRY_MS = 1500;

/** Goes on trying for as long as nothing is wrong with the call itself. */
export async function patiently(attempt) {
  try {
    for (;;) {
      try {
        return await attempt();
      } catch (error) {
        if (!error.retryable) throw error;
        showOffline(true);
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
  } finally {
    showOffline(false);
  }
}

export const seatName = (matchId, invitation) => `${matchId}/${invitation}`;

export class Seat {
  /** `keys`, `own`, `joining`, `seat`, `token`, `closes`, `sending`, `held`, `shown`, `moves` and `receipts`. */
  record;
  signer;
  /** The match's open event. */
  opened;

  #match;
  #entry;

  constructor(match, entry) {
    [this.#match, this.#entry, this.opened] = [match, entry, JSON.parse(match.open)];
    this.name = seatName(match.match_id, entry.invitation);
  }

  /** Whether sealed moves are held back. That gains nothing in a study, whose server knows everything. */
  get holdsBack() {
    const isWanted = this.opened.disclosure === "private" && !this.#entry.study;
    return Boolean(this.signer && (isWanted || this.opened.hold_back));
  }

  /** Whether other seats will get this seat's actions whole, once the match is over. */
  get publishesMoves() {
    return this.opened.disclosure === "public" || this.opened.open_moves;
  }

  async load() {
    this.record = (await recall(this.name)) ?? { keys: await ownKeys(), moves: [], receipts: [] };
    const { keys } = this.record;
    this.signer = keys && (await Signer.of(keys, this.#match, !this.#entry.study));
  }

  /** The view that a move will sign, with the person's own values if they gave any. */
  viewOf(turn) {
    const values = this.record.own?.values;
    return values === undefined ? viewToSign(turn) : { ...viewToSign(turn), values };
  }

  note(changes) {
    return keep(this.name, Object.assign(this.record, changes));
  }

  #call(operation, args) {
    return patiently(() => call(operation, args, { asGuest: Boolean(this.#entry.invitation) }));
  }

  /** `own` holds `values` and `isGuarded`. With no name, it repeats the join that a reload cut off. */
  async join(name, own = {}) {
    if (name !== undefined) await this.note({ own, joining: await this.#application(name, own) });
    const { args, body } = this.record.joining;
    const { seat, seat_token, receipt } = await this.#call("join_match", args);
    await this.signer?.checkReceipt(receipt, seat, 0, body);
    await this.note({ seat, token: seat_token, receipts: [receipt] });
  }

  async #application(name, own) {
    const { invitation, study } = this.#entry;
    const signed = await this.signer?.join(name, own);
    const named = study ? {} : { name, request_id: newSalt() };
    const args = { match_id: this.#match.match_id, invitation: invitation || null, ...named, ...signed?.args };
    return { ...signed, args };
  }

  nextTurn(timeout_s) {
    return this.#call("wait_for_turn", { seat_token: this.record.token, timeout_s });
  }

  result() {
    return this.#call("get_result", { match_id: this.#match.match_id, seat_token: this.record.token, transcript: true });
  }

  async reveal({ turn, close }) {
    const { seat, joining, held, closes = {} } = this.record;
    expectOneClose(closes[turn], close);
    const signed = await this.signer.reveal(seat, turn, turn === 0 ? joining.nonce : held, close);
    await this.note({ closes: { ...closes, [turn]: close }, sending: { turn, ...signed } });
    await this.send();
  }

  /** Takes the default at once, so that the others do not wait for a move that was refused. */
  giveUp({ turn }) {
    return this.#call("submit_move", { seat_token: this.record.token, turn, skip: true, cause: "illegal" });
  }

  async move(turn, written) {
    expectNewTurn(this.record.moves, turn.turn);
    const { action, notes } = this.publishesMoves ? withoutNotes(written, turn.action_schema) : { action: written };
    this.#check(turn, action);
    const options = { notes, holdsBack: this.holdsBack };
    const signed = (await this.signer?.move(this.record.seat, turn, action, options)) ?? { args: { action } };
    await this.note({ held: signed.held, sending: { turn: turn.turn, action, notes, ...signed } });
    await this.send();
  }

  /** Checks a move here, since the arena never sees own values and cannot refuse a held move in time. */
  #check(turn, action) {
    const { seat, own } = this.record;
    const [game, view] = [gameOf(this.opened), this.viewOf(turn)];
    if (this.holdsBack && game?.isOneRound && this.opened.seats > 1) expectSealed(turn);
    const isHeld = this.holdsBack && JSON.parse(turn.signed_view).sealed;
    const fault = isHeld && game?.fault?.(action, this.opened.params);
    if (fault) throw new Error(fault);
    const isGuarded = own?.isGuarded || (isHeld && this.opened.guard && view.values !== null);
    const risk = isGuarded && game?.risk?.(action, view, seat, this.opened);
    if (risk) throw new Error(`the guard refuses this: you ${risk}`);
  }

  /** Sends what is written down, if anything is, and keeps its receipt. */
  async send() {
    const { sending, seat, token, moves, receipts } = this.record;
    if (!sending) return;
    const { turn, action, notes, attachments, held, args, body } = sending;
    const { receipt } = await this.#call("submit_move", { seat_token: token, turn, ...args }).catch(async (refusal) => {
      await this.note({ sending: null });
      throw refusal;
    });
    await this.signer?.checkReceipt(receipt, seat, turn, body);
    const move = { turn, action, notes, attachments, isHeld: Boolean(held) };
    await this.note({ sending: null, receipts: [...receipts, receipt], moves: action ? [...moves, move] : moves });
  }
}
