// The list of talk and moves, as templates/match/play.html writes it. It holds one page of steps.

import { element } from "../dom.js";

const MOVES_AT_FIRST = 30;

const spaced = (parts) => parts.flat().filter(Boolean).flatMap((part) => [part, " "]);

function drawMove({ seat, kind, terms = [], said, signed, default: reason }, cast) {
  return element("div", { class: `move colour-${cast[seat].colour}` }, spaced([
    element("b", { class: "tinted" }, cast[seat].name),
    kind && element("span", { class: "kind" }, kind),
    terms.map(([key, words]) =>
      element("span", { class: "term" }, element("i", {}, key), " ", element("bdi", {}, words))),
    !(kind || terms.length || said) && element("span", { class: "muted" }, "says nothing"),
    reason && element("span", { class: "badge warn" }, `by default: ${reason}`),
    signed && element("span", { class: "badge good" }, "signed"),
    said && element("blockquote", {}, said),
  ]));
}

export class MoveList {
  #holder = document.getElementById("moves");
  #first = 0;
  #drawn = [];

  constructor(cast, pageSize, isNumbered, moveTo) {
    Object.assign(this, { cast, pageSize, isNumbered, moveTo });
  }

  #button = (label, onclick) => element("button", { type: "button", class: "more small", onclick }, label);

  #jump = (label, number) => this.#button(label, () => {
    this.moveTo(number);
    this.#holder.focus();
  });

  #drawStep({ moves }, number) {
    const draw = (some) => some.map((move) => drawMove(move, this.cast));
    const showAll = ({ target }) => {
      for (const move of draw(moves.slice(MOVES_AT_FIRST))) target.before(move);
      target.remove();
      this.#holder.focus();
    };
    return element(
      "div",
      { class: "step", onclick: () => getSelection().isCollapsed && this.moveTo(number) },
      this.isNumbered && element("span", { class: "turn" }, String(number)),
      draw(moves.slice(0, MOVES_AT_FIRST)),
      moves.length > MOVES_AT_FIRST && this.#button(`All ${moves.length} moves`, showAll),
    );
  }

  #fill(steps, first) {
    if (first !== this.#first || !this.#drawn.length) {
      [this.#first, this.#drawn] = [first, []];
      this.#holder.replaceChildren(...(first > 1 ? [this.#jump("Earlier moves", first - 1)] : []));
    }
    const end = Math.min(first + this.pageSize, steps.length);
    for (let number = first + this.#drawn.length; number < end; number++) {
      const { round } = steps[number];
      if (round !== null && (number === first || round !== steps[number - 1].round)) {
        this.#holder.append(element("h3", {}, `Round ${round}`));
      }
      this.#drawn.push(this.#holder.appendChild(this.#drawStep(steps[number], number)));
    }
    if (end < steps.length && this.#holder.lastChild.matches(".step")) {
      this.#holder.append(this.#jump("Later moves", end));
    }
  }

  show(steps, current, scrolls) {
    if (steps.length < 2) return;
    this.#fill(steps, Math.floor(Math.max(current - 1, 0) / this.pageSize) * this.pageSize + 1);
    this.#drawn.forEach((step, index) => {
      step.classList.toggle("later", this.#first + index > current);
      step.ariaCurrent = this.#first + index === current ? "step" : null;
    });
    const step = this.#drawn[current - this.#first];
    const room = step && Math.max(0, this.#holder.clientHeight - step.offsetHeight);
    if (scrolls) this.#holder.scrollTop = step ? step.offsetTop - room * 0.7 : 0;
  }
}
