// One seat's calls. Each is written down before it is sent, and is safe to send again.

import { call } from "../api.js";
import { newSalt } from "../verifier/hash.js";
import { keep, recall } from "./keep.js";
import { expectNewTurn, expectOneClose, Notary, ownKeys } from "./notary.js";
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

export class Seat {
  /** `keys`, `joining`, `seat`, `token`, `close`, `sending`, `shown`, `moves` and `receipts`. */
  record;
  notary;

  #match;
  #entry;

  constructor(match, entry) {
    [this.#match, this.#entry] = [match, entry];
    this.name = `${match.match_id}/${entry.invitation}`;
  }

  async load() {
    this.record = (await recall(this.name)) ?? { keys: await ownKeys(), moves: [], receipts: [] };
    const { keys } = this.record;
    this.notary = keys && (await Notary.of(keys, this.#match, !this.#entry.study));
  }

  note(changes) {
    return keep(this.name, Object.assign(this.record, changes));
  }

  #call(operation, args) {
    return patiently(() => call(operation, args, { asGuest: Boolean(this.#entry.invitation) }));
  }

  /** With no name, it repeats the join that a reload cut off. */
  async join(name) {
    if (name !== undefined) await this.note({ joining: await this.#application(name) });
    const { args, body } = this.record.joining;
    const { seat, seat_token, receipt } = await this.#call("join_match", args);
    await this.notary?.checkReceipt(receipt, seat, 0, body);
    await this.note({ seat, token: seat_token, receipts: [receipt] });
  }

  async #application(name) {
    const { invitation, study } = this.#entry;
    const signed = await this.notary?.join(name);
    const own = study ? {} : { name, request_id: newSalt() };
    const args = { match_id: this.#match.match_id, invitation: invitation || null, ...own, ...signed?.args };
    return { ...signed, args };
  }

  nextTurn(timeout_s) {
    return this.#call("wait_for_turn", { seat_token: this.record.token, timeout_s });
  }

  result() {
    return this.#call("get_result", { match_id: this.#match.match_id, seat_token: this.record.token, transcript: true });
  }

  async reveal({ close }) {
    const { seat, joining } = this.record;
    expectOneClose(this.record.close, close);
    const signed = await this.notary.revealNonce(seat, joining.nonce, close);
    await this.note({ close, sending: { turn: 0, ...signed } });
    await this.send();
  }

  async move(turn, action) {
    expectNewTurn(this.record.moves, turn.turn);
    const signed = (await this.notary?.move(this.record.seat, turn, action)) ?? { args: { action } };
    await this.note({ sending: { turn: turn.turn, action, ...signed } });
    await this.send();
  }

  /** Sends what is written down, if anything is, and keeps its receipt. */
  async send() {
    const { sending, seat, token, moves, receipts } = this.record;
    if (!sending) return;
    const { turn, action, args, body } = sending;
    const { receipt } = await this.#call("submit_move", { seat_token: token, turn, ...args }).catch(async (refusal) => {
      await this.note({ sending: null });
      throw refusal;
    });
    await this.notary?.checkReceipt(receipt, seat, turn, body);
    await this.note({ sending: null, receipts: [...receipts, receipt], moves: action ? [...moves, { turn, action }] : moves });
  }
}
