// The screen of a match in play.

import { element } from "../dom.js";
import { draw } from "../pictures.js";
import { moveForm } from "./move.js";
import { heading, namer, roster, show } from "./screens.js";
import { Layout } from "./values.js";
import { card, rules, sortView } from "./view.js";

const URGENT_S = 30;
const GRACE_MS = 750;

function clockFace(seconds) {
  const two = (count) => String(count % 60).padStart(2, "0");
  const minutes = Math.floor(seconds / 60);
  return `${minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes)}`}:${two(seconds)}`;
}

const fill = (holder, children) => holder.replaceChildren(...children.flat().filter(Boolean));

export class Table {
  #match;
  #seat;
  #study;
  #seats;
  #layout;
  #screen;
  #isWaiting = false;

  #status = element("strong", { role: "status" });
  #clock = element("span", { class: "clock", role: "timer", "aria-label": "Time left" });
  #bar = element("div", { class: "bar" }, this.#status, this.#clock);
  #roster = element("div");
  #side = element("div", { class: "side stack" });
  #present = element("div", { class: "present" });
  #canvas = element("div");
  #moveTitle = element("h2", { tabindex: -1 });
  #move = element("div");
  #past = element("div", { class: "stack" });

  constructor(match, seat, study) {
    [this.#match, this.#seat, this.#study] = [match, seat, study];
    const stage = element("section", { class: "card stage" }, this.#present, this.#canvas, this.#moveTitle, this.#move);
    const rulebook = element("details", { class: "card rulebook", open: true }, element("summary", {}, "Rules"), rules(match.rules));
    const columns = element("div", { class: "table" }, this.#side, element("div", { class: "centre stack" }, stage, this.#past), rulebook);
    const signing = element("span", { class: seat.notary ? "badge good" : "badge warn" }, seat.notary ? "Signed in this browser" : "Not signed");
    this.#screen = element("div", {}, heading(match, study, signing), this.#roster, this.#bar, columns);
    this.setSeats(match.seats);
  }

  get hasFreeSeats() {
    return this.#seats.some((seat) => seat.name === null);
  }

  setSeats(seats) {
    [this.#seats, this.#isWaiting] = [seats, false];
    this.#roster.replaceChildren(roster(seats, this.#seat.record.seat));
  }

  #show(status, tone, title, ...move) {
    const { seat, shown = { view: {} }, moves } = this.#seat.record;
    const picture = shown.picture ?? [];
    if (!this.#screen.isConnected) show(status, this.#screen);
    document.title = `${status} · ${this.#study?.title ?? "Negotiation Arena"}`;
    [this.#status.textContent, this.#bar.className, this.#isWaiting] = [status, `bar ${tone}`, false];
    this.#layout = new Layout(namer(this.#seats, seat), shown.view.values);
    const { side, present, past } = sortView(shown.view, seat, this.#layout, picture.length > 0);
    const sent = moves.map(({ turn, action }) => ({ turn, sent: action }));
    fill(this.#side, side);
    fill(this.#present, present);
    fill(this.#past, [past, sent.length > 0 && !shown.view.history && card("Your moves", this.#layout.table(sent, "your moves"))]);
    draw(this.#canvas, picture);
    this.#moveTitle.textContent = title;
    fill(this.#move, move);
    for (const box of this.#screen.querySelectorAll(":is(.side, .centre > .stack) .card > .scroller")) box.scrollTop = box.scrollHeight;
  }

  wait() {
    if (this.#isWaiting) return;
    const last = this.#seat.record.moves.at(-1);
    const status = this.hasFreeSeats ? "Waiting for the other seats to fill" : "Waiting for the others";
    const note = last ? "This is the table as you last saw it." : "Keep this page open. Your private brief comes with your first turn.";
    this.#show(status, "", last ? "Your move is in" : "You are seated", element("p", { class: "muted" }, note));
    if (last) this.#move.prepend(element("p", {}, this.#layout.inline(last.action)));
    this.#isWaiting = true;
  }

  /** Resolves to true once the move is taken, or to false once its time is up. */
  async ask(turn) {
    const deadline = Date.now() + turn.seconds_left * 1000;
    const { promise, resolve } = Promise.withResolvers();
    let sending = null;
    const send = async (action) => {
      sending = this.#seat.move(turn, action);
      await sending.finally(() => (sending = null));
      resolve(true);
    };
    const tick = () => {
      const seconds = Math.max(Math.ceil((deadline - Date.now()) / 1000), 0);
      this.#clock.textContent = clockFace(seconds);
      this.#bar.classList.toggle("bad", seconds <= URGENT_S);
      if (!sending && Date.now() > deadline + GRACE_MS) resolve(false);
    };
    this.#show("Your turn", "mine", "Your move");
    const place = `${this.#match.match_id}/${this.#seat.record.seat}/${turn.turn}`;
    this.#move.append(moveForm({ turn, place, canvas: this.#canvas, layout: this.#layout, send }));
    // Where there is a picture to pick from, the keyboard goes on from before it.
    (this.#canvas.querySelector(".pickable") ?? this.#moveTitle).focus({ preventScroll: true });
    const ticking = setInterval(tick, 250);
    tick();
    return promise.finally(() => {
      clearInterval(ticking);
      this.#clock.textContent = "";
    });
  }

  pause() {
    return new Promise((onclick) => {
      const words = `The arena made the default move for you: ${this.#match.silence}.`;
      const button = element("button", { class: "primary", onclick }, "Go on playing");
      this.#show("Your time ran out", "warn", "Are you still there?", element("p", {}, words), button);
      button.focus();
    });
  }
}
