// The form of one move. It starts blank, and keeps what is typed through a refusal or a reload.

import { control } from "../controls.js";
import { element } from "../dom.js";
import { draw } from "../pictures.js";
import { Picks } from "./picks.js";
import { sentence } from "./screens.js";

const DRAFT = "arena.draft";

/** A browser that refuses storage only loses the draft. */
function drafts(place) {
  const attempt = (work) => {
    try {
      return work();
    } catch {
      return undefined;
    }
  };
  return {
    read: () => attempt(() => JSON.parse(sessionStorage.getItem(DRAFT))[place]),
    write: (draft) => attempt(() => sessionStorage.setItem(DRAFT, JSON.stringify({ [place]: draft }))),
  };
}

/** `send(action)` resolves once the move is taken. `canvas` holds the picture, to be picked from. */
export function moveForm({ turn, place, canvas, layout, send }) {
  const [saved, picture] = [drafts(place), turn.picture ?? []];
  const picks = new Picks(turn.action_schema, picture, saved.read());
  const [fields, hint, score] = [element("div"), element("p", { class: "muted" }), element("span", { class: "badge info" })];
  const refusal = element("p", { class: "notice bad", role: "alert" });
  const button = element("button", { class: "primary" }, "Send move");
  let made;
  let isSending = false;

  function mount(value) {
    made = control(picks.schema, { value });
    fields.replaceChildren(made.element);
    [hint.textContent, hint.hidden] = [picks.hint, !picks.hint];
    follow();
  }
  function follow() {
    const draft = made.read();
    const sum = layout.score(draft?.deal);
    saved.write(draft);
    [score.textContent, score.hidden] = [`Your score for this deal: ${sum}`, sum === null];
    const onpick = (mark) => mount(picks.pick(mark));
    draw(canvas, picture, { pickable: picks.pickable, picked: picks.picked(draft), onpick });
  }
  async function onsubmit(event) {
    event.preventDefault();
    if (isSending) return;
    [isSending, refusal.textContent, button.ariaDisabled] = [true, "", "true"];
    try {
      await send(made.read());
    } catch (error) {
      refusal.textContent = `Your move was not taken. ${sentence(error.message)}`;
      [isSending, button.ariaDisabled] = [false, null];
    }
  }
  mount(saved.read());
  const footer = element("div", { class: "row" }, button, score);
  // A change of kind remakes the controls on `change`, which comes after `input`.
  const onchange = (event) => event.target.matches("[type=radio], [type=checkbox], select") && follow();
  return element("form", { class: "move", oninput: follow, onchange, onsubmit }, hint, fields, refusal, footer);
}
