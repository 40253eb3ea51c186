// The order of events. Each step is a generator, which is sent the events one by one.

import { demand } from "./faults.js";

const REMOTE = ["mcp", "a2a", "human"];
const REMOTE_REASONS = ["timeout", "absent", "skipped"];

export class Order {
  open;
  /** The join of each seat. */
  joins = new Map();
  /** The turn under way: its `number`, the head `seen`, its `sealed` bodies by seat, its `close`. */
  turn = { number: 0, sealed: new Map() };
  /** The `end` or `abort`, once it has come. */
  ending;

  #event;
  #mayAbort = false;
  #owed = new Set();
  #silences = new Map();
  #steps = this.#match();

  /** Throws Violation unless the event may come next. */
  add(event) {
    demand(!this.ending, "an event follows the end of the match");
    this.#event = event;
    if (event.type === "abort" && this.#mayAbort) this.#abort(event);
    else this.#steps.next();
  }

  /** The current event, which must have one of these types. */
  #expect(...types) {
    const { type } = this.#event;
    demand(types.includes(type), `found ${type} where ${types.join(" or ")} is due`);
    return this.#event;
  }

  *#match() {
    this.open = this.#expect("open");
    yield;
    demand(this.#expect("seed").body === this.open.seed, "the seed is not the one committed to");
    this.#mayAbort = true;
    yield;
    while (this.joins.size < this.open.seats) yield this.#join(this.#expect("join"));
    if (!this.open.seeded) yield* this.#reveals(this.turn.sealed.keys(), "reveal");
    yield* this.#eachSeat("deal");
    while (this.#isAction()) yield* this.#turn();
    this.#mayAbort = false;
    if (this.open.disclosure === "private") yield* this.#eachSeat("result");
    this.ending = this.#expect("end");
  }

  #join(join) {
    const { seat, key, via } = join;
    demand(seat < this.open.seats, `there is no seat ${seat}`);
    demand(!this.joins.has(seat), `seat ${seat} joins twice`);
    const signing = ["key", "jws", "body"].filter((field) => field in join).length;
    demand(signing === 0 || signing === 3, "a signed join needs a key, a jws and a body");
    const holder = this.open.reserved[seat] ?? "invitation";
    const mayHold = ["invitation", via === "called" ? "call" : key].includes(holder);
    demand(mayHold, `seat ${seat} is reserved for another`);
    const keepsValues = this.open.own_values && [...REMOTE, "file"].includes(via);
    demand(
      keepsValues || !join.values_hash,
      `seat ${seat} commits to values that it does not keep`,
    );
    this.joins.set(seat, join);
    if (key) this.turn.sealed.set(seat, join.body);
  }

  *#eachSeat(type) {
    for (let seat = 0; seat < this.open.seats; seat++) {
      yield demand(this.#expect(type).seat === seat, `the ${type} of seat ${seat} is due`);
    }
  }

  #isAction() {
    return this.#event.type === "move" || this.#event.type === "default";
  }

  *#turn() {
    const number = this.turn.number + 1;
    demand(this.#event.turn === number, `turn ${number} is due`);
    this.turn = { number, seen: this.#event.prev, sealed: new Map() };
    const [acted, held] = [new Set(), []];
    while (this.#isAction() && this.#event.turn === number) {
      const event = this.#event;
      demand(this.joins.has(event.seat), `there is no seat ${event.seat}`);
      demand(!acted.has(event.seat), `seat ${event.seat} acts twice in turn ${number}`);
      acted.add(event.seat);
      if (event.held) held.push(event.seat);
      yield event.type === "move" ? this.#move(event) : this.#default(event);
    }
    yield* this.#reveals(held, "reveal", "default");
  }

  #move(move) {
    const isSigned = "key" in this.joins.get(move.seat);
    demand("jws" in move === isSigned, "a move is signed exactly if its seat is");
    demand(!("held" in move) || (move.held && isSigned), "only a signed move can be held");
    this.turn.sealed.set(move.seat, move.body);
    this.#silences.delete(move.seat);
  }

  #default({ seat, reason }) {
    const mayGive = !REMOTE.includes(this.joins.get(seat).via) || REMOTE_REASONS.includes(reason);
    demand(mayGive, `a seat that calls the arena cannot default for "${reason}"`);
    const silences = this.#silences.get(seat) ?? 0;
    const mayBeAbsent = silences >= this.open.absent_after;
    demand(reason !== "absent" || mayBeAbsent, `seat ${seat} is taken for absent too soon`);
    if (reason === "timeout" || reason === "transport") this.#silences.set(seat, silences + 1);
  }

  *#reveals(seats, ...types) {
    const owed = new Set(seats);
    if (!owed.size) return;
    const { number, sealed } = this.turn;
    this.turn.close = this.#expect("close");
    this.#owed = owed;
    yield demand(this.turn.close.turn === number, `the close of turn ${number} is due`);
    while (owed.size) {
      const event = this.#expect(...types);
      demand(event.turn === number && owed.delete(event.seat), "it answers no held move or nonce");
      if (event.type === "default") this.#default(event);
      else demand(event.body === sealed.get(event.seat), "it reveals what was not committed to");
      yield;
    }
  }

  #abort(abort) {
    const isFull = this.joins.size === this.open.seats;
    const owesNonce = this.turn.number === 0 && this.#owed.size > 0;
    demand(abort.reason !== "not_filled" || !isFull, "aborted as not filled, with no seat free");
    demand(abort.reason !== "missing_nonce" || owesNonce, "aborted for a nonce, with none owed");
    this.ending = abort;
  }
}
