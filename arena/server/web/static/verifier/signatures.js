// Checks that each signed event signs exactly what the transcript implies.

import { Violation, demand } from "./faults.js";
import { hashText } from "./hash.js";
import { signatureFault } from "./jws.js";
import { BadKey, importKey } from "./keys.js";

const pick = (event, ...fields) =>
  Object.fromEntries(Object.entries(event).filter(([field]) => fields.includes(field)));

const PAYLOADS = {
  join: (event) => pick(event, "name", "key", "body", "values_hash", "guard"),
  move: (event, turn) => ({ ...pick(event, "seat", "turn", "body", "held"), seen: turn.seen }),
  close: (event, turn) => ({
    turn: event.turn,
    head: event.prev,
    commitments: [...turn.sealed].sort(([a], [b]) => a - b).map(([seat, body]) => ({ seat, body })),
  }),
  reveal: async (event, turn) => ({
    ...pick(event, "seat", "turn"),
    close: await (turn.closeHash ??= hashText(turn.close.jws)),
  }),
};

export class Signatures {
  count = 0;
  #keys = new Map();

  /** The CryptoKey with this name. Throws Violation if it must be refused. */
  async key(name, owner) {
    try {
      if (!this.#keys.has(name)) this.#keys.set(name, await importKey(name));
    } catch (error) {
      if (!(error instanceof BadKey)) throw error;
      throw new Violation(`the key of ${owner} is refused: ${error.message}`);
    }
    return this.#keys.get(name);
  }

  /** Checks the event that `order` has just taken. */
  async check(event, order, match) {
    if (!("jws" in event)) return;
    const key =
      event.type === "close"
        ? await this.key(order.open.arena, "the arena")
        : await this.key(order.joins.get(event.seat).key, `seat ${event.seat}`);
    const payload = { v: 1, match, ...(await PAYLOADS[event.type](event, order.turn)) };
    const fault = await signatureFault(event.jws, key, `arena-${event.type}`, payload);
    demand(!fault, `the ${event.type} is not signed: ${fault}`);
    this.count += 1;
  }
}
